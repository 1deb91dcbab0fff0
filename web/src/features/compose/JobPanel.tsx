import { useQuery } from "@tanstack/react-query";
import { queryClient, type Schemas } from "@/api/client";
import { siteQuery, SiteSelect } from "@/features/sites";
import { useLastKnown } from "@/lib/useLastKnown";
import { Labelled } from "@/ui/Layout";
import { currentDraft, strategy, useDraft } from "./draft";

type Job = Schemas["Job"];

const changeJob = (patch: Job) =>
  strategy.change({ job: { ...currentDraft().job, ...patch } }, `job ${Object.keys(patch).join()}`);

const changeSize = (patch: Job) =>
  strategy.change(
    { job: { ...currentDraft().job, ...patch }, sized: true },
    `job ${Object.keys(patch).join()}`,
  );

/** One value can make the others optional. Their fields stay, as the cursor may be on its way. */
function changeValue(offered: string[], name: string, typed: string) {
  const blanks = Object.fromEntries(offered.map((other) => [other, ""]));
  changeJob({ values: { ...blanks, ...currentDraft().job.values, [name]: typed } });
}

const coresOf = (nodes?: Schemas["Nodes"]) => nodes?.usable_cores ?? nodes?.cores;

/** Unless the user gave its size, the job then fills the site's nodes, as far as it has them. */
async function chooseSite(site: string | null) {
  strategy.change(
    { site, job: { ...currentDraft().job, partition: null, directory: null } },
    "site",
  );
  const chosen = currentDraft().job;
  const nodes = site
    ? (await queryClient.fetchQuery(siteQuery(site)).catch(() => null))?.profile.nodes
    : undefined;
  if (!nodes || currentDraft().job !== chosen || currentDraft().sized) return;
  const size = {
    nodes: Math.min(chosen.nodes ?? 1, nodes.count ?? Infinity),
    ranks_per_node: coresOf(nodes) ?? chosen.ranks_per_node,
  };
  strategy.change({ job: { ...chosen, ...size } }, "site");
}

export const SiteChoice = () => <SiteSelect value={useDraft().site} onChange={chooseSite} />;

export function JobPanel({ summary }: { summary?: Schemas["PlanSummary"] | null }) {
  const { site, job, sized } = useDraft();
  const view = useQuery({ ...siteQuery(site ?? ""), enabled: !!site });
  const { partitions = [], filesystems = [], nodes } = view.data?.profile ?? {};
  const plan = useLastKnown(summary);
  const missing = plan?.missing_values ?? [];
  const values = [...new Set([...Object.keys(job.values ?? {}), ...missing])].sort();
  const number = (key: "nodes" | "ranks_per_node") => (
    <input
      type="number"
      min={1}
      value={job[key] ?? ""}
      onChange={({ target }) => changeSize({ [key]: target.value ? target.valueAsNumber : null })}
    />
  );
  return (
    <section className="job" aria-label="Job" aria-busy={view.isLoading}>
      <div className="whole">
        <SiteChoice />
      </div>
      {partitions.length > 0 && (
        <Labelled label="Partition">
          <select
            value={job.partition ?? ""}
            onChange={({ target }) => {
              const partition = partitions.find(({ name }) => name === target.value);
              changeJob({
                partition: partition?.name,
                ranks_per_node:
                  (sized ? null : coresOf(partition?.nodes ?? nodes)) ?? job.ranks_per_node,
              });
            }}
          >
            <option value="">{nodes?.partition ?? "main"}</option>
            {partitions.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Labelled>
      )}
      {filesystems.length > 1 && (
        <Labelled label="File system">
          <select
            value={job.directory ?? filesystems[0]?.name}
            onChange={({ target }) => changeJob({ directory: target.value })}
          >
            {filesystems.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Labelled>
      )}
      <div className="whole pair">
        <Labelled label="Nodes">{number("nodes")}</Labelled>
        <Labelled label="Ranks a node">{number("ranks_per_node")}</Labelled>
      </div>
      {values.length > 0 && (
        <fieldset className="whole pair">
          <legend>Values on a typical rank, for sizes</legend>
          {values.map((name) => (
            <Labelled key={name} label={`$${name}`}>
              <input
                value={job.values?.[name] ?? ""}
                placeholder="unknown"
                spellCheck={false}
                onChange={({ target }) => changeValue(values, name, target.value)}
              />
            </Labelled>
          ))}
        </fieldset>
      )}
      {(!!plan?.checkpoints.length || job.node_mtbf) && (
        <div className="whole">
          <Labelled
            label="A node fails once in"
            hint="Its MTBF, such as 5y. It sets how often to save."
          >
            <input
              value={job.node_mtbf ?? ""}
              placeholder={String(nodes?.mtbf ?? "unknown")}
              onChange={({ target }) => changeJob({ node_mtbf: target.value || null })}
            />
          </Labelled>
        </div>
      )}
    </section>
  );
}
