import { Download, FilePlus2 } from "lucide-react";
import { useState } from "react";
import { answer, api } from "@/api/client";
import { useLiveQuery } from "@/api/useLiveQuery";
import { DraftsButton } from "@/editor/DraftList";
import { UndoButtons } from "@/editor/UndoButtons";
import { download } from "@/lib/files";
import { bytes, count, seconds } from "@/lib/format";
import { useLastKnown } from "@/lib/useLastKnown";
import { Dialog } from "@/ui/Dialog";
import { usePageDrop } from "@/ui/drops";
import { Page } from "@/ui/Layout";
import { Loaded, Notice } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { Figures, Prose } from "@/ui/Text";
import { Adjust } from "./Adjust";
import { Commands, WORKLOAD_FILE } from "./Commands";
import { open, useDraft, workload } from "./draft";
import { Overview } from "./Overview";
import { Start } from "./Start";
import { Timeline } from "./Timeline";

function Workload() {
  const { text, notes } = useDraft();
  const view = useLiveQuery("workload", text, (given) =>
    answer(api.POST("/api/v1/workloads/show", { body: { text: given } })),
  );
  const summary = useLastKnown(view.data?.summary);
  const warnings = notes.filter(({ kind }) => kind === "warning");
  return (
    <>
      {warnings.map(({ message }) => (
        <Notice key={message} tone="warning">
          <Prose text={message} />
        </Notice>
      ))}
      {summary?.incomplete && !warnings.length && (
        <Notice tone="warning">
          Its source missed some of the job's I/O, so totals are lower bounds.
        </Notice>
      )}
      {summary && (
        <div className="stack" data-stale={!view.data}>
          <Figures
            figures={{
              Ranks: count(summary.ranks),
              Files: count(summary.files),
              Written: bytes(summary.bytes_written),
              Read: bytes(summary.bytes_read),
              "Compute time": seconds(summary.compute_seconds),
            }}
          />
          <Timeline summary={summary} />
        </div>
      )}
      <Tabs
        label="Parts of the workload"
        tabs={[
          {
            name: "Files",
            content: (
              <Loaded query={view} what="the workload">
                {(data) => <Overview summary={data.summary} />}
              </Loaded>
            ),
          },
          { name: "Adjust", content: <Adjust refusal={view.error} /> },
          { name: "Replay and tune", content: <Commands /> },
        ]}
      />
    </>
  );
}

export default function WorkloadsPage() {
  const { source, text } = useDraft();
  const waiting = workload.useStore(({ queue }) => queue.length > 0);
  const [starting, setStarting] = useState(false);
  usePageDrop(([file]) => open(file, "application"));
  const drafts = <DraftsButton document={workload} titleOf={(draft) => draft.source} />;
  if (!source) {
    return (
      <Page
        title="Workloads"
        lead="Replay and tune an application's I/O, without the application."
        actions={drafts}
      >
        <Start />
      </Page>
    );
  }
  return (
    <Page
      title="Workloads"
      lead={`From ${source}`}
      actions={
        <>
          <UndoButtons document={workload} />
          {drafts}
          <button onClick={() => setStarting(true)}>
            <FilePlus2 /> New
          </button>
          <button
            className="primary"
            disabled={waiting}
            onClick={() => download(WORKLOAD_FILE, text)}
          >
            <Download /> Download
          </button>
        </>
      }
    >
      <Workload key={source} />
      {starting && (
        <Dialog title="Start a workload" wide onClose={() => setStarting(false)}>
          <Start onStarted={() => setStarting(false)} />
        </Dialog>
      )}
    </Page>
  );
}
