import { useMutation, useQuery } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";
import type { NamedText } from "@/lib/files";
import { FileDrop } from "@/ui/FileDrop";
import { Page } from "@/ui/Layout";
import { Failure, Loaded } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { Comparison } from "./Comparison";
import { add, analyze, downloadPage, remove, summarize, useFiles } from "./files";
import { Run } from "./Run";
import { Tuning } from "./Tuning";

const COMPARISON = "All runs";

const SOURCES = [
  [
    "A run",
    "report: out/report.json",
    "With this line in its strategy, a job leaves a report when it ends.",
  ],
  [
    "A replay",
    "tailrace replay … --report report.json",
    "The same report, without the application.",
  ],
  [
    "A search",
    "tailrace tune … --result tuning.json",
    "Every candidate's trials, and whether one really won.",
  ],
];

function Runs({ reports }: { reports: NamedText[] }) {
  const analysis = useQuery({ queryKey: ["analysis", reports], queryFn: () => analyze(reports) });
  return (
    <Loaded query={analysis} what="the analysis">
      {(data) =>
        data.runs.length > 1 ? <Comparison analysis={data} /> : <Run run={data.runs[0]!} />
      }
    </Loaded>
  );
}

function Search({ file }: { file: NamedText }) {
  const summary = useQuery({ queryKey: ["tuning", file], queryFn: () => summarize(file) });
  return (
    <Loaded query={summary} what="the tuning result">
      {(data) => <Tuning summary={data} />}
    </Loaded>
  );
}

export default function ReportsPage() {
  const { reports, tunings } = useFiles();
  const [chosen, setChosen] = useState<string>();
  const adding = useMutation({
    async mutationFn(files: File[]) {
      const before = useFiles.getState().tunings;
      await add(files);
      const after = useFiles.getState().tunings;
      setChosen(after === before ? undefined : after.at(-1)?.name);
    },
  });
  const saving = useMutation({
    mutationFn: downloadPage,
    onError: ({ message }) => toast.error(message),
  });
  const tabs = [
    ...(reports.length > 1
      ? [{ name: COMPARISON, given: reports, content: <Runs reports={reports} /> }]
      : []),
    ...reports.map((file) => ({
      name: file.name,
      given: [file],
      content: <Runs reports={[file]} />,
    })),
    ...tunings.map((file) => ({ name: file.name, given: file, content: <Search file={file} /> })),
  ];
  const open = tabs.find(({ name }) => name === chosen) ?? tabs[0];
  const clear = () => remove((open?.given === reports ? reports : [open!]).map(({ name }) => name));
  return (
    <Page
      title="Reports"
      lead="Where the time went, what did not take effect, and what to change."
      actions={
        open && (
          <>
            <button onClick={clear}>
              <Trash2 /> Remove{open.given === reports && " all runs"}
            </button>
            <button onClick={() => saving.mutate(open.given)}>
              <Download /> Save as a page
            </button>
          </>
        )
      }
    >
      <FileDrop
        what="run reports or a tuning result"
        multiple
        compact={!!open}
        busy={adding.isPending}
        onFiles={adding.mutate}
      >
        Several reports are compared. The server keeps none.
      </FileDrop>
      <Failure error={adding.error} />
      {open ? (
        <Tabs label="Files" selected={open.name} onSelect={setChosen} tabs={tabs} />
      ) : (
        <>
          <h2>Where they come from</h2>
          <ul className="tiles">
            {SOURCES.map(([title, how, what]) => (
              <li key={title} className="card tile">
                <strong>{title}</strong>
                <code>{how}</code>
                <small>{what}</small>
              </li>
            ))}
          </ul>
        </>
      )}
    </Page>
  );
}
