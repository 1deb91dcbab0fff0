import { useMutation, useQuery } from "@tanstack/react-query";
import { Package, SquareTerminal } from "lucide-react";
import { useMemo } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { answer, api, type Schemas } from "@/api/client";
import { useLiveQuery } from "@/api/useLiveQuery";
import { siteQuery } from "@/features/sites";
import { download } from "@/lib/files";
import { inBrowser } from "@/lib/storage";
import { Labelled } from "@/ui/Layout";
import { Failure, Loaded, Notice } from "@/ui/States";
import { CodeBlock, Prose } from "@/ui/Text";
import { requestOf, STRATEGY_FILE, type Draft } from "./draft";

const UNSET = { command: "", folder: "", account: "", time: "", launch: "" };
type Launch = typeof UNSET & { queue?: string };

/** By site, since an account or a directory holds at one alone. */
const useLaunches = create(
  persist((): Record<string, Launch> => ({}), {
    name: "launches",
    version: 1,
    storage: inBrowser(),
  }),
);

function kitRequest(
  draft: Draft,
  { command, folder, account, time, launch, queue = "" }: Launch,
): Schemas["KitRequest"] {
  const { site, job, text, includes } = requestOf(draft);
  const { nodes, ranks_per_node, partition, directory } = job;
  const given = (typed: string) => typed.trim() || undefined;
  return {
    site,
    strategies: { ...includes, [STRATEGY_FILE]: text },
    values: job.values,
    job: {
      nodes,
      ranks_per_node,
      partition,
      directory: given(folder) ?? directory,
      strategy: STRATEGY_FILE,
      command,
      queue: given(queue),
      account: given(account),
      time: given(time),
      launch: given(launch),
    },
  };
}

export function Kit({ site, draft, waiting }: { site: string; draft: Draft; waiting: boolean }) {
  const launch = useLaunches((launches): Launch =>
    Object.hasOwn(launches, site) ? launches[site]! : UNSET,
  );
  const change = (patch: Partial<Launch>) =>
    useLaunches.setState({ [site]: { ...launch, ...patch } });
  const containers = useQuery(siteQuery(site)).data?.profile.container?.launches ?? [];
  const input = useMemo(() => [draft, launch] as const, [draft, launch]);
  const script = useLiveQuery("job-script", input, async (given) =>
    answer(api.POST("/api/v1/kit/job-script", { body: kitRequest(...given) })),
  );
  const archive = useMutation({
    async mutationFn() {
      const body = kitRequest(draft, launch);
      download(
        `tailrace-${site}.tar.gz`,
        await answer(api.POST("/api/v1/kit/archive", { body, parseAs: "blob" })),
      );
    },
  });
  const field = (key: keyof Launch, label: string, placeholder: string) => (
    <Labelled label={label}>
      <input
        value={launch[key] ?? ""}
        placeholder={placeholder}
        spellCheck={false}
        onChange={({ target }) => change({ [key]: target.value })}
      />
    </Labelled>
  );
  const ready = script.current && script.data;
  return (
    <>
      <div className="columns">
        {field("command", "Program and arguments", "the heat example")}
        {field("folder", "Run directory", "left blank")}
        {field("account", "Account", "left blank")}
        {field("queue", "Partition or queue", "the site's usual")}
        {field("time", "Time limit", "30min")}
        <Labelled label="Launch">
          <select value={launch.launch} onChange={({ target }) => change({ launch: target.value })}>
            <option value="">as the site does</option>
            <option value="native">without a container</option>
            {containers.map(({ name }) => (
              <option key={name} value={name}>
                container, {name}
              </option>
            ))}
          </select>
        </Labelled>
      </div>
      <div className="row">
        <button disabled={!ready} onClick={() => ready && download(ready.name, ready.text)}>
          <SquareTerminal /> Download the job script
        </button>
        <button disabled={!ready || waiting} onClick={() => archive.mutate()}>
          <Package /> Download the whole kit
        </button>
        <small>The kit has both, a Spack environment and a container definition.</small>
      </div>
      <Failure error={archive.error} />
      <Loaded query={script} what="the job script">
        {({ text, blanks = [], notes = [] }) => (
          <>
            {blanks.length > 0 && (
              <Notice tone="warning">
                <p>Fill these in before you submit the script:</p>
                <ul>
                  {blanks.map(({ name, what }) => (
                    <li key={name}>
                      <code>{name}</code>: <Prose text={what} />
                    </li>
                  ))}
                </ul>
              </Notice>
            )}
            {notes.length > 0 && (
              <Notice tone="note">
                {notes.map((note) => (
                  <p key={note}>
                    <Prose text={note} />
                  </p>
                ))}
              </Notice>
            )}
            <CodeBlock label="the job script" text={text} />
          </>
        )}
      </Loaded>
    </>
  );
}
