// The YAML of the strategy and of the files that it includes, with the findings under it.
import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useContent } from "@/editor/document";
import { YamlEditor, type EditorHandle } from "@/editor/YamlEditor";
import { readText } from "@/lib/files";
import { FileDrop } from "@/ui/FileDrop";
import { Failure } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { currentDraft, strategy, STRATEGY_FILE as MAIN, useDraft } from "./draft";
import { includedPaths } from "./fields";
import { Findings, type Check } from "./Findings";
import { useFields } from "./useFields";

const setIncluded = (path: string, text: string) =>
  strategy.change({ includes: { ...currentDraft().includes, [path]: text } }, `include ${path}`);

function removeIncluded(path: string) {
  const others = Object.entries(currentDraft().includes).filter(([other]) => other !== path);
  strategy.change({ includes: Object.fromEntries(others) });
}

function MissingFile({ path }: { path: string }) {
  const upload = useMutation({
    mutationFn: readText,
    onSuccess: ({ text }) => setIncluded(path, text),
  });
  return (
    <div className="stack padded">
      <FileDrop what={path} onFiles={([file]) => upload.mutate(file)}>
        The strategy includes this file, and the server reads none from its disk.
      </FileDrop>
      <Failure error={upload.error} />
    </div>
  );
}

export function Source({ check }: { check: Check }) {
  const { text, includes } = useDraft();
  const { content } = useContent(strategy);
  const root = useFields(content, includes).data?.root;
  const editor = useRef<EditorHandle>(null);
  const [chosen, setChosen] = useState(MAIN);
  const paths = [...new Set([MAIN, ...Object.keys(includes), ...includedPaths(content)])].filter(
    Boolean,
  );
  const open = paths.includes(chosen) ? chosen : MAIN;
  const findings = check.data?.findings;
  const issues = useMemo(
    () => findings?.filter(({ file, line }) => line > 0 && (file ?? MAIN) === open) ?? [],
    [findings, open],
  );
  const shared = { root, issues, history: strategy, ref: editor };

  const view = (path: string) =>
    path === MAIN ? (
      <YamlEditor
        {...shared}
        label="Strategy YAML"
        text={text}
        onChange={(typed) => strategy.change({ text: typed }, "typing")}
      />
    ) : Object.hasOwn(includes, path) ? (
      <YamlEditor
        {...shared}
        label={path}
        text={includes[path]!}
        onChange={(typed) => setIncluded(path, typed)}
      />
    ) : (
      <MissingFile path={path} />
    );

  return (
    <div className="pane source">
      <Tabs
        label="Files"
        selected={open}
        onSelect={setChosen}
        tabs={paths.map((path) => ({ name: path, content: view(path) }))}
      />
      {Object.hasOwn(includes, open) && (
        <div className="row end">
          <button className="quiet small" onClick={() => removeIncluded(open)}>
            <Trash2 /> Remove {open}
          </button>
        </div>
      )}
      <Findings
        check={check}
        onReveal={(finding) => {
          flushSync(() => setChosen(finding.file ?? MAIN));
          editor.current?.reveal(finding);
        }}
      />
    </div>
  );
}
