import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import {
  button,
  downloaded,
  expect,
  expectAccessible,
  field,
  file,
  group,
  needsChromium,
  region,
  row,
  tab,
  test,
  upload,
} from "./fixtures.ts";

needsChromium();
test.beforeEach(({ page, server }) => page.goto(server.page("/workloads")));

// A job of 2,048 ranks, which comes with Darshan's reader.
const PRINT_LOG = `
from importlib.metadata import distribution
print(distribution("darshan").locate_file("darshan/examples/example_logs/example.darshan"))`;

test("a Darshan log becomes the workload that the command makes", async ({ page, server }) => {
  const log = execFileSync("python", ["-c", PRINT_LOG], { encoding: "utf8" }).trim();
  await upload(page, file("job.darshan", readFileSync(log)));
  await expect(page.locator(".figures")).toContainText("Ranks2,048");
  await expect(
    row(page.getByRole("table", { name: "File families" }), "MPI-IO").first(),
  ).toBeVisible();
  expect(await downloaded(button(page, "Download"))).toBe(
    server.run("workload", "from-darshan", log),
  );
});

test("a workload is adjusted, and gives its commands", async ({ page }) => {
  await upload(page, file("notes.darshan", "not a log"));
  await expect(page.getByRole("alert")).toContainText("Darshan");
  await upload(
    page,
    file(
      "mine.yaml",
      "tailrace_workload: 1\nranks: 4\nsteps: 3  # few\ncompute: 10s\nstreams: {state: {size: 64MiB}}\n",
    ),
  );
  const points = region(page, "Timeline").locator(".recharts-scatter-symbol");
  await expect(points).toHaveCount(3);
  await expect(row(page, "state")).toContainText("192 MiB");
  await expectAccessible(page);

  await tab(page, "Adjust").click();
  await field(page, "Steps").fill("0");
  await expect(field(page, "Steps")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Steps").fill("8");
  await expect(points).toHaveCount(8);
  await page.reload();
  await expect(row(page, "state")).toContainText("512 MiB");
  expect(await downloaded(button(page, "Download"))).toContain("steps: 8  # few");

  await tab(page, "Replay and tune").click();
  await field(page, "Directory to write in").fill("/scratch/my runs");
  await field(page, "Ranks").fill("2");
  await expect(group(page, "the replay command")).toContainText(
    'tailrace replay workload.yaml --dir "/scratch/my runs" --ranks 2',
  );
  await expect(group(page, "the tune command")).toContainText("tailrace tune workload.yaml");
  await button(page, "New").click();
  await button(page, /^run-b/).click();
  await expect(field(page, "Legend")).toContainText("visualization");
});
