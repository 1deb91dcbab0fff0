import { useMutation } from "@tanstack/react-query";
import { WandSparkles } from "lucide-react";
import { answer, api, type Schemas } from "@/api/client";
import { FixButton } from "@/forms/Issues";
import { counted } from "@/lib/format";
import { Failure, ToneIcon } from "@/ui/States";
import { Prose } from "@/ui/Text";
import { currentDraft, requestOf, strategy } from "./draft";

type Finding = Schemas["Finding"];

export interface Check {
  data?: Schemas["CheckResult"];
  error: Error | null;
  current: boolean;
}

const SEVERITIES = ["error", "warning", "note"] as const;
const MOST_SHOWN = 100;

async function fixAll() {
  await strategy.settle();
  const draft = currentDraft();
  const { text } = await answer(api.POST("/api/v1/fix", { body: requestOf(draft) }));
  if (currentDraft().text === draft.text) strategy.change({ text });
}

export function Findings({
  check,
  onReveal,
}: {
  check: Check;
  onReveal: (finding: Finding) => void;
}) {
  const fixing = useMutation({ mutationFn: fixAll });
  const waiting = strategy.useStore(({ queue }) => queue.length > 0);
  const site = strategy.useStore(({ draft }) => draft.site);
  const groups = SEVERITIES.map(
    (kind) => check.data?.findings.filter(({ severity }) => severity === kind) ?? [],
  );
  const findings = groups.flat();
  const tally = groups.flatMap((group, index) =>
    group.length ? counted(group.length, SEVERITIES[index]!) : [],
  );
  const fixable = findings.filter(({ fix, severity }) => fix && severity !== "note");
  return (
    <section className="findings" aria-label="Findings" aria-busy={!check.current || waiting}>
      <header className="heading">
        <h2>Findings</h2>
        <span role="status" className="muted">
          {check.error ? "Not checked" : !check.data ? "Checking…" : tally.join(", ")}
        </span>
        {fixable.length > 1 && (
          <button className="small" disabled={fixing.isPending} onClick={() => fixing.mutate()}>
            <WandSparkles /> Fix all
          </button>
        )}
      </header>
      <div role="group" aria-label="List of findings" tabIndex={0}>
        <Failure error={check.error ?? fixing.error} />
        <ul>
          {check.data && !findings.length && (
            <li>
              <ToneIcon tone="good" />{" "}
              <p>
                No findings.{!site && " Choose a site to check the strategy against a machine too."}
              </p>
            </li>
          )}
          {findings.slice(0, MOST_SHOWN).map((finding, index) => (
            <li key={index}>
              <ToneIcon tone={finding.severity} />
              <div>
                <p>
                  <Prose text={finding.message} />
                </p>
                <div className="row">
                  <FixButton issue={finding} />
                  {finding.line > 0 && (
                    <button className="quiet small" onClick={() => onReveal(finding)}>
                      {finding.file ? `${finding.file}, line` : "Line"} {finding.line}
                    </button>
                  )}
                  <small>{finding.rule}</small>
                </div>
              </div>
            </li>
          ))}
          {findings.length > MOST_SHOWN && (
            <li className="muted">and {findings.length - MOST_SHOWN} more</li>
          )}
        </ul>
      </div>
    </section>
  );
}
