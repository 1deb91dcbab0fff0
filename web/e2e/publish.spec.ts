import type { Page } from "@playwright/test";
import {
  button,
  downloaded,
  editor,
  expect,
  expectAccessible,
  field,
  file,
  group,
  MARKUP,
  needsChromium,
  row,
  tab,
  test,
  upload,
} from "./fixtures.ts";
import { LFS_DF, LFS_GETSTRIPE, tuningResult } from "./samples.ts";
import type { Server } from "./server.ts";

needsChromium();

async function signIn(page: Page, server: Server, site: string) {
  const token = server.run("token", "create", site, "--holder", "Storage team").trim();
  await page.goto(server.page("/publish"));
  await field(page, "Administrator's token").fill(token);
  await button(page, "Sign in").click();
  return token;
}

async function publish(page: Page, note: string) {
  await button(page, "Review").click();
  await field(page, "Note").fill(note);
  await button(page, /^Publish /).click();
}

test("a tuned profile is published from the output of lfs, and has a history", async ({
  page,
  server,
}) => {
  await page.goto(server.page("/publish"));
  await field(page, "Administrator's token").fill(server.token);
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("not an administrator's token");
  await signIn(page, server, "pike");
  await field(page, "lfs df").fill("command not found");
  await button(page, "Make a draft").click();
  await expect(page.getByRole("alert")).toContainText("lfs df");
  const pasted = page.getByRole("textbox", { name: "lfs df", exact: true });
  await pasted.fill(LFS_DF);
  await page.reload();
  await expect(pasted).toHaveValue(LFS_DF);
  await field(page, "lfs getstripe -d DIRECTORY").fill(LFS_GETSTRIPE);
  await button(page, "Make a draft").click();

  await tab(page, "Nodes").click();
  await field(page, "Cores").fill("many");
  await expect(field(page, "Cores")).toHaveAttribute("aria-invalid", "true");
  await expect(button(page, "Review")).toBeDisabled();
  await expectAccessible(page);
  await field(page, "Cores").fill("64");
  await page.reload();
  await tab(page, "Tuning").click();
  await upload(page, file("tie.json", tuningResult(4)));
  await expect(page.getByRole("alert")).toContainText("has no winner");
  await upload(page, file("tuning.json", tuningResult(2)));
  await expect(group(page, "ior on 256 ranks (pike)")).toBeVisible();
  await expect(page.getByText("Attached as")).toBeVisible();
  await publish(page, MARKUP);
  await expect(page.getByText("Revision 1 of pike is published")).toBeVisible();
  const stored = server.run("site", "show", "pike");
  for (const fact of ["osts: 3", "cores: 64", "stripe_count: 2", "layout: {stripe_count: 3}"])
    expect(stored).toContain(fact);

  await button(page, /^Revision 1/).click();
  await button(page, /^pike/).click();
  await field(page, "OSTs").fill("15");
  await publish(page, "Twelve more OSTs");
  await page.getByRole("link", { name: "See the profile" }).click();
  await tab(page, "History").click();
  await expect(page.getByRole("table", { name: "Changes" }).getByRole("row")).toHaveText([
    /^Fact/,
    "filesystems.pike.osts315",
    /^sources\.Edited by Storage team/,
  ]);
  await expect(page.getByText(MARKUP)).toBeVisible();
  await expectAccessible(page);
});

test("a conflicting edit loses nobody's work", async ({ page, server }) => {
  const token = await signIn(page, server, "perch");
  const publishTheirs = async (base_revision: number, nodes: object) => {
    const answer = await page.request.post(
      new URL("api/v1/sites/perch/revisions", server.url).href,
      {
        headers: { Authorization: `Bearer ${token}` },
        data: { base_revision, profile: { tailrace_profile: 1, name: "perch", nodes } },
      },
    );
    expect(answer.status()).toBe(201);
  };
  await publishTheirs(0, { count: 10, cores: 8, gpus: 1 });
  await page.reload();
  await button(page, /^Revision 1/).click();
  await tab(page, "Nodes").click();
  for (const [name, value] of Object.entries({ Count: "20", Memory: "64GiB", GPUs: "2" }))
    await field(page, name).fill(value);
  await publishTheirs(1, { count: 30, cores: 16, gpus: 4 });
  await publish(page, "Mine");

  await expect(page.getByText("Revision 2 was published while you were editing")).toBeVisible();
  await expect(page.getByRole("radio")).toHaveCount(4);
  await page.getByRole("radio", { name: "theirs: 4" }).check();
  await button(page, "Combine, and review again").click();
  await expect(page.getByRole("radio")).toHaveCount(0);
  await expect(row(page, "nodes.count")).toHaveText("nodes.count3020");
  await expect(page.getByRole("textbox", { name: "Note" })).toHaveValue("Mine");
  await button(page, "Publish perch").click();
  await expect(page.getByText("Revision 3 of perch is published")).toBeVisible();
  expect(server.run("site", "show", "perch")).toContain(
    "nodes: {count: 20, cores: 16, memory: 64GiB, gpus: 4}",
  );
});

test("a probe's file adds to what is known of a site", async ({ page, server }) => {
  await signIn(page, server, "titan");
  // This machine may have a scheduler of its own, or as many cores as the site.
  server.standIn("sinfo", '[ "$1" = --version ] && echo slurm 23.02.7 || echo node1 2 37 64000');
  await upload(page, file("probe.yaml", server.run("site", "probe", server.home)));
  await expect(editor(page)).toContainText("name: titan");
  await button(page, "Review").click();
  await expect(row(page, /^nodes\.cores/)).toContainText("74");
  // The shipped facts that the probe did not see are not lost.
  await expect(row(page, /^(title|operator|retired|origin)/)).toHaveCount(0);
});

test("a downloaded draft does not undo a later revision", async ({ page, server }) => {
  await signIn(page, server, "carp");
  await button(page, /^An empty profile/).click();
  await tab(page, "Nodes").click();
  await field(page, "Cores").fill("8");
  await expect(editor(page)).toContainText("cores: 8");
  const draft = await downloaded(button(page, "Download"));
  await field(page, "Count").fill("30");
  await publish(page, "Later");
  await expect(page.getByText("Revision 1 of carp is published")).toBeVisible();

  await upload(page, file("carp.yaml", draft));
  await publish(page, "From the file");
  await expect(page.getByText("Revision 1 was published while you were editing")).toBeVisible();
  expect(server.run("site", "show", "carp")).toContain("count: 30");
});

test("an administrator's token outlasts a restart", async ({ page, ownServer: server }) => {
  await server.start();
  await signIn(page, server, "bream");
  await button(page, /^An empty profile/).click();
  await expect(editor(page)).toContainText("name: bream");
  await server.stop();
  server.token = crypto.randomUUID();
  await server.start();
  await page.reload();
  await publish(page, "After the restart");
  await expect(page.getByText("Revision 1 of bream is published")).toBeVisible();
});
