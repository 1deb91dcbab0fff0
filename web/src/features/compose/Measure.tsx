// Tuning by measurement: the command to run on the machine, and taking its result.
import { useMutation } from "@tanstack/react-query";
import { join } from "shlex";
import { toast } from "sonner";
import { answer, api } from "@/api/client";
import { readAs } from "@/lib/kinds";
import { Difference } from "@/ui/Difference";
import { FileDrop } from "@/ui/FileDrop";
import { Failure, Notice } from "@/ui/States";
import { CodeBlock } from "@/ui/Text";
import { currentDraft, requestOf, strategy, STRATEGY_FILE, useDraft, type Draft } from "./draft";

function commandFor(draft: Draft) {
  const { site, job } = requestOf(draft);
  return join([
    ...["tailrace", "tune", STRATEGY_FILE, "--dir", "."],
    ...(site ? ["--site", site] : []),
    ...Object.entries(job.values).flatMap(([name, value]) => ["--set", `${name}=${value}`]),
    ...["--budget", "10min", "--result", "tuning.json"],
  ]);
}

async function apply(file: File) {
  const result = await readAs(file, "tuning");
  await strategy.settle();
  const { text, includes } = currentDraft();
  return answer(api.POST("/api/v1/tuning/apply", { body: { result, text, includes } }));
}

export function Measure({ onDone }: { onDone: () => void }) {
  const applying = useMutation({ mutationFn: apply });
  const tuned = applying.data;
  function accept() {
    strategy.change({ text: tuned?.text });
    toast.success("The measured settings are in. Undo takes them back.");
    onDone();
  }
  return (
    <section className="stack" aria-label="Measure">
      <h3>Or measure it on the machine</h3>
      <p className="muted">Download the strategy, and run this in a job, in the run directory.</p>
      <CodeBlock label="the tune command" text={commandFor(useDraft())} />
      <FileDrop
        what="its tuning.json"
        compact
        busy={applying.isPending}
        onFiles={([file]) => applying.mutate(file)}
      />
      <Failure error={applying.error} />
      {tuned &&
        [tuned.summary, ...tuned.summary.others].map(({ stream, verdict, message }) => (
          <Notice key={stream} tone={verdict === "winner" ? "good" : "note"}>
            {stream}: {message}
          </Notice>
        ))}
      {tuned?.difference && (
        <>
          <Difference unified={tuned.difference} />
          <div className="row end">
            <button className="primary" onClick={accept}>
              Take the measured settings
            </button>
          </div>
        </>
      )}
    </section>
  );
}
