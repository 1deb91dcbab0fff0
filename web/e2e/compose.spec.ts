import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  button,
  downloaded,
  downloadPath,
  editor,
  expect,
  expectAccessible,
  field,
  file,
  group,
  MARKUP,
  needsChromium,
  paste,
  region,
  row,
  tab,
  test,
  upload,
} from "./fixtures.ts";
import { manyVariables, runReport, tuningResult } from "./samples.ts";

needsChromium();
test.beforeEach(({ page, server }) => page.goto(server.page()));

const SMALL = `# mine
data:
  x: {type: array, subtype: double, size: 1000, global: concatenate}
streams:
  out:
    write: [x]
    file: a.h5  # stays
`;

// Each record must be the one before it after ten steps of heat's stencil, away from the edges.
const CHECK_OUTPUT = `
import h5py, numpy as np
with h5py.File("out/stream.h5") as file:
    plates = file["temperature"]
    t = plates[0]
    for _ in range(10):
        t = 0.2 * (t[1:-1, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:] + t[:-2, 1:-1] + t[2:, 1:-1])
    np.testing.assert_allclose(plates[10][10:-10, 10:-10], t, 1e-12)
    print(plates.shape, plates.compression, file["step"][-1], round(plates[0].max()))`;

test("a strategy made by clicking alone runs heat, and its report comes back", async ({
  page,
}, info) => {
  await button(page, "New").click();
  await button(page, /^Heat/).click();
  await page.getByRole("combobox", { name: "Site" }).selectOption("workstation");
  await button(page, "Add stream").click();
  await button(page, "Remove history").click();
  const stream = group(page, "stream");
  for (const name of ["step", "Append", "Compress"])
    await stream.getByRole("checkbox", { name, exact: true }).check();
  await expect(editor(page)).toContainText("compress:");
  await button(page, "Download").click();
  const strategy = await downloaded(button(page, "Download the strategy"));

  const cwd = info.outputPath("run");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "strategy.yaml"), strategy);
  const run = (program: string, ...words: string[]) =>
    execFileSync(program, words, { cwd, encoding: "utf8", timeout: 120_000 });
  const heat = new URL(
    `../../build/${process.env.TAILRACE_PRESET ?? "release"}/bin/heat`,
    import.meta.url,
  ).pathname;
  run("mpiexec", "-n", "2", heat, "strategy.yaml", "64", "20");
  expect(run("python", "-c", CHECK_OUTPUT).trim()).toBe("(20, 64, 64) gzip 20 420");

  await button(page, "Close").click();
  await page.getByRole("link", { name: "Reports" }).click();
  await upload(page, file("report.json", readFileSync(join(cwd, "out/report.json"))));
  await expect(page.locator(".figures")).toContainText("Ranks2Nodes1");
  // 20 plates of 64 x 64 doubles.
  await expect(row(page, "stream")).toContainText("640 KiB");
});

test("the forms and the YAML follow each other, and comments survive", async ({ page }) => {
  await paste(page, SMALL);
  await field(group(page, "out"), "File").fill("b.h5");
  await expect(editor(page)).toContainText("file: b.h5  # stays");
  await expect(editor(page)).toContainText("# mine");

  await editor(page).press("Control+End");
  await page.keyboard.insertText("    ");
  await page.keyboard.type("dura");
  await page.getByRole("option", { name: /^durable/ }).click();
  await page.keyboard.type("true");
  await expect(field(page, "Durable")).toHaveValue("true");

  await tab(page, "Checkpoints").click();
  await button(page, "Add checkpoint").click();
  await expect(editor(page)).toContainText("global: {dir: out/checkpoint}");
  await expect(editor(page)).toContainText("data: [x]");
  await button(page, "Undo").click();
  await expect(editor(page)).not.toContainText("checkpoints");
  await button(page, "Redo").click();
  await expect(field(page, "Shown in the diagram")).toContainText("Checkpoint checkpoint");
  await tab(page, "Data").click();
  await button(page, "Add variable").click();
  await field(group(page, "variable"), "Size").fill("3, 4");
  await expect(editor(page)).toContainText("size: [3, 4]");
});

test("a finding shows at its line and its field, and one click fixes it", async ({ page }) => {
  await paste(page, `${SMALL}    exists: replase\n`);
  const findings = region(page, "Findings");
  await expect(findings).toContainText("1 error");
  await expect(field(page, "Exists")).toHaveAttribute("aria-invalid", "true");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("replase");
  await expectAccessible(page);
  await button(findings, "Line 8").click();
  await expect(editor(page)).toBeFocused();
  await button(findings, /replace/).click();
  await expect(editor(page)).toContainText("exists: replace");
  await expect(findings).not.toContainText("error");
});

test("advice is a difference with reasons, and the job leaves as a script or a kit", async ({
  page,
}) => {
  await page.getByRole("combobox", { name: "Site" }).selectOption("lumi");
  await expect(field(page, "Ranks a node")).toHaveValue("128");
  const diagram = region(page, "Diagram");
  await expect(diagram).toContainText("512 ranks");
  await expect(diagram).toContainText("1 of 32 OSTs");
  // 32768 x 32768 doubles.
  await expect(diagram).toContainText("Bytes a write8 GiB");

  await button(page, "Tune for this site").click();
  await expect(group(page, "Difference")).toContainText("stripe_count");
  await expect(region(page, "Reasons")).toContainText("streams.history.layout");
  await expectAccessible(page);
  await button(page, "Keep mine").click();
  await expect(diagram).toContainText("1 of 32 OSTs");
  await button(page, "Tune for this site").click();
  await button(page, "Accept").click();
  await expect(diagram).not.toContainText("1 of 32 OSTs");

  await button(page, "Download").click();
  await field(page, "Run directory").fill("/scratch/mine");
  await field(page, "Account").fill("project_1");
  await field(page, "Program and arguments").fill("./model 'two words'");
  const script = await downloaded(button(page, "Download the job script"));
  for (const part of ["--nodes=4", "-A project_1", './model "two words"', "/scratch/mine"])
    expect(script).toContain(part);
  const strategy = await downloaded(button(page, "Download the strategy"));
  expect(strategy).toMatch(/# every tenth step[^]*stripe_count/);
  const kit = await downloadPath(button(page, "Download the whole kit"));
  const packed = (name: string) =>
    execFileSync("tar", ["xzOf", kit, `tailrace-lumi/${name}`], { encoding: "utf8" });
  expect([packed("strategy.yaml"), packed("job.sh")]).toEqual([strategy, script]);
});

test("a strategy is uploaded as Windows saves it, with the file that it includes", async ({
  page,
}) => {
  const example = (name: string) => {
    const text = readFileSync(
      new URL(`../../examples/heat/strategies/${name}`, import.meta.url),
      "utf8",
    );
    return file(name, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  };
  await button(page, "New").click();
  await upload(page, file("picture.png", "\0\0"));
  await expect(page.getByRole("alert")).toContainText("picture.png is not UTF-8 text");
  await upload(page, example("history.yaml"));
  await expect(region(page, "Findings")).toContainText("data.yaml");
  await tab(page, "data.yaml").click();
  await upload(page, example("data.yaml"));
  await expect(region(page, "Diagram").getByText("256 ranks")).toBeVisible();
  await expect(region(page, "Findings")).not.toContainText("error");
  await expect(group(page, "Write").getByRole("checkbox", { name: "offset" })).toBeVisible();
  await button(page, "Remove data.yaml").click();
  await expect(region(page, "Findings")).toContainText("data.yaml");
});

test("a strategy is saved, reopened and shared, and its name stays text", async ({
  page,
  server,
  browser,
}) => {
  await paste(page, SMALL);
  await field(page, "Name of the strategy").fill(MARKUP);
  await field(page, "Nodes").fill("7");
  await button(page, "Save").click();
  await expect(page.getByText(`Saved ${MARKUP}`)).toBeVisible();
  await button(page, "Share").click();
  const link = await group(page, "the link").innerText();
  expect(link).not.toContain(server.token);

  const other = await browser.newPage();
  await other.goto(server.page(new URL(link).hash.slice(1)));
  await expect(editor(other)).toContainText("# stays");
  await expect(field(other, "Nodes")).toHaveValue("7");
  await button(other, "Undo").click();
  await expect(field(other, "Name of the strategy")).toHaveValue("Heat");
  await button(other, "Open").click();
  await other.getByRole("dialog").getByText(MARKUP).first().click();
  await expect(editor(other)).toContainText("# stays");
  await field(other, "Nodes").fill("9");
  await button(other, "Save").click();
  await expect(other.getByText(/^Saved /)).toBeVisible();
  await other.goto(link.slice(0, -20));
  await expect(other.getByText("This link cannot be read")).toBeVisible();
  await other.close();

  await button(page, "Close").click();
  await button(page, "Save").click();
  await button(page, "Save mine as a copy").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect
    .poll(async () => {
      const saved = await page.request.get(server.url.replace("?", "api/v1/strategies?"));
      return ((await saved.json()) as { name: string }[]).filter(({ name }) => name === MARKUP)
        .length;
    })
    .toBe(2);
});

test("one of 500 variables is found and changed", async ({ page }) => {
  await button(page, "New").click();
  await upload(page, file("large.yaml", manyVariables(500)));
  await expect(field(page, "$whole")).toHaveValue("");
  await field(page, "$local").fill("512,512");
  await expect(region(page, "Diagram")).toContainText("Bytes a write250 GiB");
  await expect(field(page, "$whole")).toBeVisible();
  await tab(page, "Data").click();
  await field(page, "Find in Data").fill("v499");
  await button(page, /^v499/).click();
  await field(group(page, "v499"), "Subtype").fill("dubble");
  await expect(region(page, "Findings")).toContainText("dubble");
  // 5 lines before the variables, and 7 for each.
  await expect(button(page, `Line ${5 + 499 * 7 + 3}`)).toBeVisible();
});

test("it works by keyboard", async ({ page }) => {
  const tabTo = async (target: ReturnType<typeof button>) => {
    await target.waitFor();
    for (
      let presses = 0;
      presses < 80 && !(await target.evaluate((element) => element === document.activeElement));
      presses++
    ) {
      await page.keyboard.press("Tab");
    }
    await expect(target).toBeFocused();
  };
  await tabTo(button(page, "New"));
  await page.keyboard.press("Enter");
  await tabTo(button(page, /^Particles/));
  await page.keyboard.press("Enter");
  await expect(button(page, "New")).toBeFocused();
  await tabTo(tab(page, "Streams"));
  await page.keyboard.press("ArrowRight");
  await tabTo(button(page, "Remove velocity"));
  await page.keyboard.press("Enter");
  await expect(region(page, "Findings")).toContainText("velocity");
  await tabTo(editor(page));
  await page.keyboard.press("Control+z");
  await expect(button(page, "Remove velocity")).toBeVisible();
  await page.keyboard.press("Tab");
  await expect(editor(page)).not.toBeFocused();
});

test("measured settings come back into the strategy, which keeps its comments", async ({
  page,
}) => {
  await paste(page, SMALL);
  await button(page, "Tune for this site").click();
  const measure = region(page, "Measure");
  await expect(group(measure, "the tune command")).toContainText("tailrace tune strategy.yaml");
  await upload(measure, file("report.json", runReport(8)));
  await expect(measure.getByRole("alert")).toContainText("report");
  const result = { ...(JSON.parse(tuningResult(2)) as object), tailrace_tuning: 2, stream: "out" };
  await upload(measure, file("tuning.json", JSON.stringify(result)));
  await button(measure, "Take the measured settings").click();
  await expect(editor(page)).toContainText(/file: a.h5 {2}# stays[^]*stripe_count: 3/);
  await button(page, "Undo").click();
  await expect(editor(page)).not.toContainText("stripe_count");
});

test("an attribute keeps the type that it was typed with", async ({ page }) => {
  await paste(page, SMALL.replace("concatenate", "concatenate, attributes: {note: a}"));
  await tab(page, "Data").click();
  await group(page, "x").getByText("x", { exact: true }).click();
  for (const typed of ["false", "[0, 400]", "0.5", "[-1.5, 2]"]) {
    await field(page, "note").fill(typed);
    await expect(editor(page)).toContainText(`note: ${typed}`);
  }
});

test("Enter after a whole value starts a new line", async ({ page }) => {
  await paste(page, SMALL);
  await expect(field(page, "File")).toBeVisible();
  await editor(page).press("Control+End");
  await page.keyboard.insertText("    durable: ");
  await page.keyboard.type("tru");
  await expect(page.getByRole("option", { name: "true" }).last()).toBeVisible();
  await page.keyboard.type("e");
  await expect(page.locator(".cm-tooltip-autocomplete")).toHaveCount(0);
  await page.keyboard.press("Enter");
  await page.keyboard.insertText("# next");
  await expect(page.locator(".cm-line").last()).toHaveText(/^\s*# next$/);
});

test("a period's accumulators are drawn, and its reduction is chosen in a form", async ({
  page,
}) => {
  const climate = new URL("../src/features/compose/examples/climate.yaml", import.meta.url);
  await paste(page, readFileSync(climate, "utf8"));
  await expect(page.getByText("Reductions over 1 day")).toBeVisible();
  await tab(page, "Streams").click();
  await button(page, "Settings of each").click();
  await group(page, "rainfall").getByText("rainfall", { exact: true }).click();
  await field(group(page, "rainfall"), "Reduce").selectOption("sum");
  await expect(editor(page)).toContainText("rainfall: {reduce: sum");
});
