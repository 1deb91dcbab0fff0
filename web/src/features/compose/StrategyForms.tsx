import { memo } from "react";
import { useContent } from "@/editor/document";
import { FormsPane } from "@/editor/FormsPane";
import { fieldAt, type Group } from "@/forms/field";
import { IssuesUnder } from "@/forms/Issues";
import { NamedEntries } from "@/forms/NamedEntries";
import { RootFields } from "@/forms/RootFields";
import { asList, asMapping, show, type Mapping } from "@/lib/values";
import { Tabs } from "@/ui/Tabs";
import { Convert, isPdiFile } from "./Convert";
import { strategy } from "./draft";
import type { Names } from "./fields";
import { useFields } from "./useFields";

const SECTIONS = ["data", "metadata", "streams", "checkpoints"];

const ofVariable = ({ type, subtype, size }: Mapping) =>
  type === "array" ? `${show(subtype)} [${asList(size).map(show).join(", ")}]` : show(type);

const ofStream = ({ file, read }: Mapping) => `${read ? "from" : "to"} ${show(file) || "no file"}`;

const ofCheckpoint = ({ levels }: Mapping) => Object.keys(asMapping(levels)).join(", ");

function Forms({ root, names, content }: { root: Group; names: Names; content: unknown }) {
  const [event] = names.events;
  const first = (names.data.length ? names.data : names.variables).slice(0, 1);
  // What streams write beside the data, such as the step, is needed after a restart too.
  const state = [...new Set([...names.written, ...names.data])];
  const section = (key: string) => ({
    section: key,
    content,
    help: fieldAt(root, [key])?.help,
    item: fieldAt(root, [key, ""]) as Group,
  });
  const general = root.fields.map(({ key }) => key).filter((key) => !SECTIONS.includes(key));
  return (
    <Tabs
      label="Parts of the strategy"
      tabs={[
        {
          name: "Streams",
          badge: <IssuesUnder keys={["streams"]} />,
          content: (
            <NamedEntries
              {...section("streams")}
              title="Streams"
              noun="stream"
              openAlone
              summarize={ofStream}
              create={(name) => ({
                ...(event && { on_event: event }),
                write: first,
                file: `out/${name}.h5`,
              })}
            />
          ),
        },
        {
          name: "Data",
          badge: <IssuesUnder keys={["data", "metadata"]} />,
          content: (
            <>
              <NamedEntries
                {...section("data")}
                title="Data"
                noun="variable"
                summarize={ofVariable}
                create={() => ({
                  type: "array",
                  subtype: "double",
                  size: [1024],
                  global: "concatenate",
                })}
              />
              <NamedEntries
                {...section("metadata")}
                title="Metadata"
                noun="value"
                summarize={ofVariable}
                create={() => "int"}
              />
            </>
          ),
        },
        {
          name: "Checkpoints",
          badge: <IssuesUnder keys={["checkpoints"]} />,
          content: (
            <NamedEntries
              {...section("checkpoints")}
              title="Checkpoints"
              noun="checkpoint"
              openAlone
              summarize={ofCheckpoint}
              create={(name) => ({
                data: state.length ? state : first,
                save_on: event ?? "step_done",
                interval: "30min",
                restore_on: "restart",
                levels: { global: { dir: `out/${name}` } },
              })}
            />
          ),
        },
        {
          name: "General",
          badge: <IssuesUnder keys={general} />,
          content: (
            <RootFields root={root} content={content} shows={(key) => general.includes(key)} />
          ),
        },
      ]}
    />
  );
}

export const StrategyForms = memo(function StrategyForms({
  includes,
}: {
  includes: Record<string, string>;
}) {
  const read = useContent(strategy);
  const query = useFields(read.content, includes);
  if (isPdiFile(read.content)) return <Convert />;
  return (
    <FormsPane read={read} fields={query}>
      {(fields) => <Forms {...fields} content={read.content} />}
    </FormsPane>
  );
});
