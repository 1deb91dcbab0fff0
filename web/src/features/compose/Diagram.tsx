// One write's way from the ranks to storage.
import { ArrowDown, HardDrive } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { bytes, count, counted } from "@/lib/format";
import { useLastKnown } from "@/lib/useLastKnown";
import { Loading } from "@/ui/States";
import { Figures } from "@/ui/Text";

type Plan = Schemas["PlanSummary"];
type Output = Schemas["OutputSummary"];
type Checkpoint = Schemas["CheckpointSummary"];

const MOST_MARKS = 64;

/** `used` of `all`, in proportion where there are too many to draw. */
function Marks({ kind, used, all }: { kind: string; used: number | null; all: number }) {
  const drawn = Math.min(all, kind === "disks" ? 12 : MOST_MARKS);
  const lit = Math.ceil(((used ?? 0) / all) * drawn);
  return (
    <div className={`marks ${kind}`} aria-hidden>
      {Array.from({ length: drawn }, (_, index) =>
        kind === "disks" ? (
          <HardDrive key={index} />
        ) : (
          <i key={index} data-lit={(index * lit) % drawn < lit} />
        ),
      )}
    </div>
  );
}

function Stage({
  title,
  detail,
  children,
}: {
  title: string;
  detail: string;
  children?: ReactNode;
}) {
  return (
    <li className="stage">
      <p>
        <strong>{title}</strong> <small>{detail}</small>
      </p>
      {children}
    </li>
  );
}

function Flow({ up, children }: { up?: boolean; children: string }) {
  return (
    <li className="flow" data-up={up}>
      <ArrowDown /> {children}
    </li>
  );
}

function LocalDisks({ plan, checkpoint }: { plan: Plan; checkpoint: Checkpoint }) {
  const { disk, disk_bytes_per_node: used, disk_capacity: capacity, levels } = checkpoint;
  return (
    <>
      <Flow>
        {Object.keys(levels)
          .filter((level) => level !== "global")
          .join(", ")}
      </Flow>
      <Stage
        title={`Local ${disk === "memory" ? "memory" : "disks"}`}
        detail={`${bytes(used)} of ${bytes(capacity)} a node`}
      >
        <Marks kind="disks" used={plan.nodes} all={plan.nodes ?? 1} />
      </Stage>
    </>
  );
}

function Accumulators({ output }: { output: Output }) {
  const held = output.accumulators_per_node;
  return (
    <>
      <Flow>a sample at each event, with no message</Flow>
      <Stage
        title={`Reductions over ${output.period}`}
        detail={held === null ? "size unknown" : `${bytes(held)} a node`}
      />
    </>
  );
}

function ToStorage({ plan, output, every = 1 }: { plan: Plan; output: Output; every?: number }) {
  const { io_ranks: writers, osts, files, stripe_count: stripes, reading, background } = output;
  const targets = osts && stripes && files ? Math.min(osts, stripes * files) : null;
  const how = { thread: ", in a background thread", server: ", on server ranks" }[background] ?? "";
  const moved = output.method === "none" ? "kept on its rank" : reading ? "scattered" : "gathered";
  const rounds = output.rounds ? ` in ${counted(output.rounds, "round")}` : "";
  const when =
    every > 1 ? `one save in ${every}` : (output.rounded ? "rounded, and " : "") + moved + rounds;
  const dealt = output.domains === "cyclic" ? ", stripe by stripe" : "";
  return (
    <>
      <Flow up={reading}>{when + how}</Flow>
      <Stage
        title={writers ? counted(writers, "I/O rank") : "I/O ranks"}
        detail={
          writers && output.bytes
            ? `${bytes(output.bytes / writers)} each${dealt}`
            : writers
              ? ""
              : "unknown"
        }
      >
        <Marks kind="writers" used={writers} all={plan.ranks ?? 1} />
      </Stage>
      <Flow
        up={reading}
      >{`${output.backend}, ${output.path === "direct" ? "direct" : "through the library"}${output.uses_mpiio ? ", MPI-IO" : ""}`}</Flow>
      {osts ? (
        <Stage
          title={`${targets ? `${count(targets)} of ` : ""}${counted(osts, "OST")}`}
          detail={
            stripes
              ? `${counted(stripes, "stripe")}${output.stripe_size ? ` of ${bytes(output.stripe_size)}` : ""}`
              : "layout unknown"
          }
        >
          <Marks kind="osts" used={targets} all={osts} />
          <small>
            The disk arrays of {output.filesystem}. A file spread over more is written faster.
          </small>
        </Stage>
      ) : output.backend === "sst" ? (
        <Stage title="Readers" detail="running programs, over the network" />
      ) : (
        <Stage
          title={output.filesystem ?? "Storage"}
          detail={
            output.filesystem_kind === "lustre"
              ? "lustre, OSTs unknown"
              : (output.filesystem_kind ?? "unknown without a site")
          }
        />
      )}
    </>
  );
}

function Path({
  plan,
  output,
  checkpoint,
}: {
  plan: Plan;
  output: Output | null;
  checkpoint?: Checkpoint;
}) {
  const part = checkpoint ?? output;
  const local = checkpoint && Object.keys(checkpoint.levels).some((level) => level !== "global");
  const servers = plan.servers_per_node
    ? `, and ${counted(plan.servers_per_node, "server")} a node`
    : "";
  return (
    <>
      <ol className="path">
        <Stage
          title={plan.ranks ? counted(plan.ranks, "rank") : "Ranks"}
          detail={plan.nodes ? `on ${counted(plan.nodes, "node")}${servers}` : "unknown"}
        >
          <Marks kind="ranks" used={plan.ranks} all={plan.ranks ?? 1} />
        </Stage>
        {local && <LocalDisks plan={plan} checkpoint={checkpoint} />}
        {output?.period && <Accumulators output={output} />}
        {output && <ToStorage plan={plan} output={output} every={checkpoint?.levels.global} />}
      </ol>
      <Figures
        figures={{
          [output?.reading ? "Bytes a read" : "Bytes a write"]: bytes(part?.bytes),
          ...(output && { Files: count(output.files) }),
          "Memory a node": bytes(part?.memory_per_node),
        }}
      />
    </>
  );
}

export function Diagram({ summary, loading }: { summary?: Plan | null; loading: boolean }) {
  const [chosen, setChosen] = useState("");
  const plan = useLastKnown(summary);
  const parts = [
    ...(plan?.streams.map((output) => ({ name: `Stream ${output.name}`, output })) ?? []),
    ...(plan?.checkpoints.map((checkpoint) => ({
      name: `Checkpoint ${checkpoint.name}`,
      output: checkpoint.shared,
      checkpoint,
    })) ?? []),
  ];
  const part = parts.find(({ name }) => name === chosen) ?? parts[0];
  return (
    <section className="diagram" aria-label="Diagram" data-stale={!summary}>
      <header className="heading">
        <h2>Data path</h2>
        {part && (
          <select
            aria-label="Shown in the diagram"
            value={part.name}
            onChange={({ target }) => setChosen(target.value)}
          >
            {parts.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </header>

      {plan && part ? (
        <Path plan={plan} {...part} />
      ) : loading ? (
        <Loading what="the diagram" />
      ) : (
        <p className="none">
          {summary
            ? "Add a stream or a checkpoint to see where its bytes go."
            : "It appears when the strategy has been checked and has no errors."}
        </p>
      )}
      {part && !summary && <small>As of the last strategy that could be checked.</small>}
    </section>
  );
}
