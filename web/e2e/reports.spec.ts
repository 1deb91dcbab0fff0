import {
  button,
  downloaded,
  editor,
  expect,
  expectAccessible,
  file,
  MARKUP,
  needsChromium,
  region,
  row,
  tab,
  test,
  upload,
} from "./fixtures.ts";
import { runReport, tuningResult } from "./samples.ts";

needsChromium();
test.beforeEach(({ page, server }) => page.goto(server.page("/reports")));

test("a report says where the time went, what had no effect, and what to change", async ({
  page,
}) => {
  await upload(
    page,
    file("cut.json", '{"tailrace_report": 1,'),
    file("report.json", `\ufeff${runReport(8, "hdf5", MARKUP)}`),
  );
  await expect(page.getByRole("alert")).toContainText(/cut.json:1:\d+: this is not JSON/);
  await expect(row(page, MARKUP).getByRole("cell")).toHaveText([
    "write, hdf5",
    "10",
    "8 GiB",
    "8 s",
    "Write or read, 75%",
    "–",
    "1 GiB/s *",
  ]);
  await expect(region(page, "What did not take effect")).toContainText(
    "ext4, which has no stripes",
  );
  await expect(region(page, "What to change")).toContainText("async");
  await expectAccessible(page);
  expect(await downloaded(button(page, "Save as a page"))).toContain("&lt;b&gt;bold");
});

test("reports of one name are compared, and outlast a reload", async ({ page }) => {
  await upload(
    page,
    file("report.json", runReport(8)),
    file("report.json", runReport(2, "pnetcdf")),
  );
  await expect(row(page, "Speed-up").getByRole("cell")).toHaveText(["1.00×", "4.00×"]);
  await page.reload();
  await expect(row(page, "backend").getByRole("cell")).toHaveText(["hdf5", "pnetcdf"]);
  await tab(page, "report.json (2)").click();
  await button(page, "Remove").click();
  await expect(page.getByRole("tab")).toHaveText(["report.json"]);
});

test("a tuning result is ranked, and its winner opens in Compose", async ({ page }) => {
  await upload(page, file("tuning.json", tuningResult(2)));
  await expect(page.getByText("three stripes is 2.00 times as fast as the start")).toBeVisible();
  await expect(page.getByRole("row")).toHaveText([
    /^Candidate/,
    /^three stripeschosen/,
    /^startslower/,
    /failedtoo many open files/,
  ]);
  await button(page, "Open in Compose").click();
  await expect(editor(page)).toContainText("# the winner");
});

test("a chart keeps long names that begin alike apart", async ({ page }) => {
  const report = JSON.parse(runReport(8)) as { streams: Record<string, unknown> };
  const names = ["surface_north_daily_means", "surface_south_daily_means"];
  report.streams = Object.fromEntries(names.map((name) => [name, report.streams.history]));
  await upload(page, file("report.json", JSON.stringify(report)));
  const labels = page.locator("svg text").filter({ hasText: "surface_" });
  await expect(labels).toHaveCount(2);
  expect(new Set(await labels.allTextContents()).size).toBe(2);
});
