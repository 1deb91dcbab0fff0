import { useMemo } from "react";
import { answer, api } from "@/api/client";
import { useLiveQuery } from "@/api/useLiveQuery";
import { Form } from "@/forms/context";
import { usePageDrop } from "@/ui/drops";
import { Diagram } from "./Diagram";
import { openFiles, requestOf, strategy, useDraft } from "./draft";
import { JobPanel } from "./JobPanel";
import { Source } from "./Source";
import { StrategyForms } from "./StrategyForms";
import { Toolbar } from "./Toolbar";

export function ComposePage() {
  const draft = useDraft();
  usePageDrop(openFiles, { multiple: true });
  const request = useMemo(() => requestOf(draft), [draft]);
  const check = useLiveQuery("check", request, (body) =>
    answer(api.POST("/api/v1/check", { body })),
  );
  const findings = check.data?.findings;
  const form = useMemo(
    () => ({
      issues: findings?.filter(({ file }) => !file) ?? [],
      edit: strategy.edit,
      absent: "",
    }),
    [findings],
  );
  return (
    <Form value={form}>
      <div className="compose">
        <h1 className="unseen">Compose</h1>
        <Toolbar findings={findings ?? []} />
        <div className="pane side">
          <JobPanel summary={check.data?.summary} />
          <Diagram summary={check.data?.summary} loading={check.isPending} />
        </div>
        <StrategyForms includes={draft.includes} />
        <Source check={check} />
      </div>
    </Form>
  );
}
