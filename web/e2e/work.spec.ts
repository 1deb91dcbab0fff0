// Nobody's work is lost: drafts, histories, double clicks and wrong files.
import type { Page } from "@playwright/test";
import {
  button,
  editor,
  expect,
  field,
  file,
  needsChromium,
  paste,
  tab,
  test,
  upload,
} from "./fixtures.ts";

needsChromium();
test.beforeEach(({ page, server }) => page.goto(server.page()));

const NAME = "Name of the strategy";

async function save(page: Page, name: string) {
  await field(page, NAME).fill(name);
  await button(page, "Save").click();
  await expect(page.getByText(`Saved ${name}`)).toBeVisible();
}

async function open(page: Page, name: string) {
  await button(page, "Open").click();
  await page.getByRole("dialog").getByText(name, { exact: true }).click();
  await expect(field(page, NAME)).toHaveValue(name);
}

test("an Undo after opening the newer version does not save over it", async ({
  page,
  context,
  server,
}) => {
  await save(page, "shared 1");
  const other = await context.newPage();
  await other.goto(server.page());
  await open(other, "shared 1");
  await save(other, "shared 2");
  await page.bringToFront();
  await field(page, "Nodes").fill("3");
  await open(page, "shared 2");
  await button(page, "Undo").click();
  await expect(field(page, NAME)).toHaveValue("shared 1");
  await button(page, "Save").click();
  await expect(button(page, "Save mine as a copy")).toBeVisible();
});

test("the draft of a closed tab can be reopened", async ({ page, context, server }) => {
  const other = await context.newPage();
  await other.goto(server.page());
  await field(other, NAME).fill("left open");
  await field(page, NAME).fill("another");
  await other.close();
  await button(page, "Open").click();
  await tab(page, "Drafts").click();
  await button(page, /^left open/).click();
  await expect(field(page, NAME)).toHaveValue("left open");
});

test("a double click is one step, a deletion is undone, and a version comes back", async ({
  page,
}) => {
  await field(page, NAME).fill("early");
  await button(page, "Save").dblclick();
  await expect(page.getByText("Saved early")).toHaveCount(1);
  await save(page, "late");
  await button(page, "Save as").click();
  await field(page.getByRole("dialog"), "New name").fill("copy");
  await button(page, "Save the copy").click();
  await expect(page.getByText("Saved copy")).toBeVisible();

  await button(page, "Open").click();
  await button(page, "Delete copy").dblclick();
  await button(page, "Undo the deletion").click();
  await expect(button(page, "Delete copy")).toBeVisible();
  await button(page, "History of late").click();
  await expect(page.getByRole("list", { name: "Versions" }).getByRole("listitem")).toHaveCount(2);
  await button(page, /^Version 1/).click();
  await expect(field(page, NAME)).toHaveValue("early");
});

test("edits made while the server is away are undone one by one", async ({ page }) => {
  await expect(field(page, "File")).toBeVisible();
  await page.route("**/api/v1/forms/change", (request) => request.abort());
  const compress = page.getByRole("checkbox", { name: "Compress", exact: true });
  await field(page, "File").fill("kept.h5");
  await compress.check();
  await button(page, "Undo").click();
  await expect(compress).not.toBeChecked();
  await expect(field(page, "File")).toHaveValue("kept.h5");
  await button(page, "Redo").click();
  await page.unrouteAll();
  await expect(editor(page)).toContainText("compress:");
  await expect(editor(page)).toContainText("kept.h5");
});

test("a PDI file is converted before the forms edit it, without a site", async ({ page }) => {
  await paste(
    page,
    "data: {a: int, b: int}\nplugins:\n  decl_hdf5: {file: x.h5, on_event: e, write: [a]}\n",
  );
  await expect(field(page, "File")).toHaveCount(0);
  await button(page, "Convert to a strategy").click();
  await page.getByRole("checkbox", { name: "b", exact: true }).check();
  await expect(editor(page)).toContainText(/write:\s*[[{]?\s*(- )?a\b[^]*\bb\b/);
  await expect(field(page, "File")).toHaveValue("x.h5");
  await expect(field(page, "File")).toBeEnabled();
});

test("a typed job size outlasts the choice of a site", async ({ page }) => {
  await field(page, "Nodes").fill("512");
  await field(page, "Ranks a node").fill("8");
  await page.getByRole("combobox", { name: "Site" }).selectOption("frontier");
  await expect(page.getByRole("combobox", { name: "Site" })).toHaveValue("frontier");
  await expect(field(page, "Ranks a node")).toHaveValue("8");
});

test("Workloads says what a wrong file is, and keeps the workload", async ({ page, server }) => {
  await page.goto(server.page("/workloads"));
  const mine = "tailrace_workload: 1\nranks: 37\nstreams: {state: {size: 1MiB}}\n";
  await upload(page, file("mine.yaml", mine));
  await expect(page.locator(".figures")).toContainText("Ranks37");
  for (const [text, words] of [
    ["streams: {out: {file: x.h5}}", "is a strategy"],
    ["", "is empty"],
  ] as const) {
    await button(page, "New").click();
    await upload(page, file("other.yaml", text));
    await expect(page.getByRole("alert")).toContainText(words);
    await page.reload();
    await expect(page.locator(".figures")).toContainText("Ranks37");
  }
});
