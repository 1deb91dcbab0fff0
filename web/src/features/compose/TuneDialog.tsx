import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { answer, api, type Schemas } from "@/api/client";
import { counted } from "@/lib/format";
import { Dialog } from "@/ui/Dialog";
import { Difference } from "@/ui/Difference";
import { Loaded, Notice } from "@/ui/States";
import { Prose } from "@/ui/Text";
import { requestOf, strategy, useDraft } from "./draft";
import { SiteChoice } from "./JobPanel";
import { Measure } from "./Measure";

function Advice({ advice }: { advice: Schemas["Advice"] }) {
  const faults = advice.findings.filter(({ severity }) => severity !== "note");
  const reasons = [
    ...advice.reasons,
    ...advice.fixed.map(({ path, message }) => ({ path, reason: message })),
  ];
  return (
    <>
      {!advice.summary && <Notice tone="error">Correct the strategy's errors first.</Notice>}
      {advice.summary && !advice.difference && (
        <Notice tone="good">The strategy already follows the advice.</Notice>
      )}
      {faults.map(({ severity, message }, index) => (
        <Notice key={index} tone={severity}>
          <Prose text={message} />
        </Notice>
      ))}
      <div className="advice">
        {reasons.length > 0 && (
          <section aria-label="Reasons">
            <h3>Why</h3>
            <dl className="reasons">
              {reasons.map(({ path, reason }, index) => (
                <div key={index}>
                  <dt>{path}</dt>
                  <dd className="sentence">
                    <Prose text={reason} />
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        )}
        {advice.difference && (
          <section>
            <h3>What changes</h3>
            <Difference unified={advice.difference} />
          </section>
        )}
      </div>
    </>
  );
}

export function TuneDialog({ onClose }: { onClose: () => void }) {
  const draft = useDraft();
  const { site, job } = draft;
  const [portable, setPortable] = useState(false);
  const waiting = strategy.useStore(({ queue }) => queue.length > 0);
  const body = { ...requestOf(draft), portable };
  const advice = useQuery({
    queryKey: ["advice", body],
    queryFn: () => answer(api.POST("/api/v1/advise", { body })),
    enabled: !!site && !waiting,
    gcTime: 0,
  });
  const tuned = advice.data?.difference && !waiting ? advice.data.text : undefined;
  function accept() {
    strategy.change({ text: tuned });
    toast.success(`Tuned for ${site}. Undo takes it back.`);
    onClose();
  }
  const size =
    job.nodes && job.ranks_per_node
      ? `: ${counted(job.nodes, "node")} of ${counted(job.ranks_per_node, "rank")}`
      : "";
  return (
    <Dialog
      title={site ? `Advice for ${site}${size}` : "Choose a site first"}
      wide={!!site}
      onClose={onClose}
      footer={
        <>
          <label className="check">
            <input type="checkbox" checked={portable} onChange={() => setPortable(!portable)} />
            The run will continue on another machine
          </label>
          <button onClick={onClose}>Keep mine</button>
          <button className="primary" disabled={!tuned} onClick={accept}>
            Accept
          </button>
        </>
      }
    >
      {site ? (
        <Loaded query={advice} what="the advice">
          {(data) => <Advice advice={data} />}
        </Loaded>
      ) : (
        <SiteChoice />
      )}
      <Measure onDone={onClose} />
    </Dialog>
  );
}
