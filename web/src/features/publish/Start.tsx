// The places that a draft can come from.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { answer, api } from "@/api/client";
import { revisionsQuery, siteQuery } from "@/features/sites";
import { moment } from "@/lib/format";
import { readAs } from "@/lib/kinds";
import { inTab } from "@/lib/storage";
import { FileDrop } from "@/ui/FileDrop";
import { Card, Labelled } from "@/ui/Layout";
import { Failure, Loading } from "@/ui/States";
import { orAbsent, published, readProfile, readRevision, start } from "./draft";

const NOTHING_PASTED = { lfs_df: "", lfs_getstripe: "", filesystem: "" };
const usePasted = create(persist(() => NOTHING_PASTED, { name: "pasted", storage: inTab() }));

async function fromFile(site: string, file: File, keep: boolean) {
  const { text } = await readAs(file, "profile");
  const view = await readProfile({ yaml: text });
  const { name, revision, origin } = view.profile;
  // A profile continues its own revision, so that what was published since is not undone.
  if (revision != null && name === site) {
    const began = await readRevision(site, revision).catch(orAbsent);
    if (began || !revision)
      return start(site, text, { base: revision, before: began?.profile ?? null });
  }
  const now = await published(site);
  if (origin !== "probe" && origin !== "import") return start(site, text, now);
  if (!keep || !now.before) return start(site, text, now, view);
  const body = { known: now.before, found: view.profile };
  const updated = await answer(api.POST("/api/v1/profiles/update", { body }));
  await start(site, updated.yaml, now, updated);
}

async function fromRevision(site: string, number: number) {
  await start(site, (await readRevision(site, number)).yaml, await published(site));
}

async function fromLfs(site: string, keep: boolean) {
  const { filesystem, ...pasted } = usePasted.getState();
  const now = await published(site);
  const known = keep ? now.before : null;
  const body = { ...pasted, name: site, filesystem: filesystem.trim() || null, known };
  const view = await answer(api.POST("/api/v1/profiles/import-lfs", { body }));
  await start(site, view.yaml, now, view);
}

function useStarting(onStarted: () => void) {
  return useMutation({
    mutationFn: (starting: () => Promise<void>) => starting(),
    onSuccess: onStarted,
  });
}

export function Start({ site, onStarted }: { site: string; onStarted: () => void }) {
  const current = useQuery(siteQuery(site));
  const revisions = useQuery({ ...revisionsQuery(site), enabled: !!current.data });
  const [keep, setKeep] = useState(true);
  const pasted = usePasted();
  const register = (key: keyof typeof NOTHING_PASTED) => ({
    value: pasted[key],
    onChange: ({ target }: { target: { value: string } }) =>
      usePasted.setState({ [key]: target.value }),
  });
  const [lfs, file, earlier] = [
    useStarting(onStarted),
    useStarting(onStarted),
    useStarting(onStarted),
  ];
  const fromText = (yaml: string) =>
    earlier.mutate(async () => start(site, yaml, await published(site)));
  return (
    <>
      {current.data && (
        <label className="check">
          <input type="checkbox" checked={keep} onChange={() => setKeep(!keep)} />
          Keep the present profile's facts where lfs or the probe gives none
        </label>
      )}
      <div className="halves">
        <Card
          title="From the output of lfs"
          lead="Run both on a login node, and paste what they print."
        >
          <form
            className="stack"
            onSubmit={(event) => {
              event.preventDefault();
              lfs.mutate(() => fromLfs(site, keep));
            }}
          >
            <Labelled label="lfs df" hint="The output of lfs osts will do too.">
              <textarea
                className="mono"
                rows={8}
                wrap="off"
                required
                spellCheck={false}
                {...register("lfs_df")}
              />
            </Labelled>
            <Labelled
              label="lfs getstripe -d DIRECTORY"
              hint="Optional. It gives the default layout."
            >
              <textarea
                className="mono"
                rows={3}
                wrap="off"
                spellCheck={false}
                {...register("lfs_getstripe")}
              />
            </Labelled>
            <div className="inline-form">
              <Labelled label="File system that jobs run on">
                <input placeholder="the largest" {...register("filesystem")} />
              </Labelled>
              <button className="primary" disabled={lfs.isPending}>
                Make a draft
              </button>
            </div>
            <Failure error={lfs.error} />
          </form>
        </Card>
        <div className="stack">
          <Card title="From a probe, or another file">
            <FileDrop
              what="a profile"
              compact
              busy={file.isPending}
              onFiles={([chosen]) => file.mutate(() => fromFile(site, chosen, keep))}
            >
              Such as the output of <code>tailrace site probe DIR</code>.
            </FileDrop>
            <Failure error={file.error} />
          </Card>
          <Card title="From a revision, or from nothing">
            {(current.isLoading || revisions.isLoading) && <Loading what="the revisions" />}
            <ul className="choices scrolling">
              {revisions.data?.map(({ number, note, author, created }) => (
                <li key={number}>
                  <button
                    className="choice"
                    onClick={() => earlier.mutate(() => fromRevision(site, number))}
                  >
                    <strong>Revision {number}</strong>
                    <span className="lines">{note}</span>
                    <small>
                      {author} · {moment(created)}
                    </small>
                  </button>
                </li>
              ))}
              {current.data && revisions.data?.length === 0 && (
                <li>
                  <button className="choice" onClick={() => fromText(current.data.yaml)}>
                    <strong>The present profile</strong>
                    <small>What users of this server get now. It has no revisions yet.</small>
                  </button>
                </li>
              )}
              <li>
                <button className="choice" onClick={() => fromText("tailrace_profile: 1\n")}>
                  <strong>An empty profile</strong>
                  <small>Every fact unknown, to fill in with the forms.</small>
                </button>
              </li>
            </ul>
            <Failure error={earlier.error ?? revisions.error} />
          </Card>
        </div>
      </div>
    </>
  );
}
