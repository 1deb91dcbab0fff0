import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import {
  use,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type Ref,
} from "react";
import { Form } from "@/forms/context";
import type { Field, Issue } from "@/forms/field";
import { withUnixLines } from "@/lib/files";
import { carriesFiles } from "@/ui/drops";
import { complete } from "./completion";

export interface Place {
  line: number;
  column: number;
}

export interface EditorHandle {
  reveal: (place: Place) => void;
}

interface Props {
  label: string;
  text: string;
  /** For completion. */
  root?: Field;
  issues: (Issue & Place)[];
  onChange: (text: string) => void;
  /** The history is the draft's, since forms change it too. */
  history: { undo: () => void; redo: () => void };
  ref?: Ref<EditorHandle>;
}

const fromOutside = Annotation.define<boolean>();

/** The word at a place, whose column counts characters rather than UTF-16 units. */
function wordAt(doc: Text, { line, column }: Place) {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  const start = [...text].slice(0, Math.max(column - 1, 0)).join("").length;
  const length = /^.[^\s:,\]}]*/u.exec(text.slice(start))?.[0].length ?? 0;
  return { from: from + start, to: from + start + length };
}

/** The one splice that makes `before` into `after`, so that the cursor and the scroll stay. */
function splice(before: string, after: string) {
  const shortest = Math.min(before.length, after.length);
  let [from, tail] = [0, 0];
  while (from < shortest && before[from] === after[from]) from++;
  while (from + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}

export function YamlEditor({ label, text, root, issues, onChange, history, ref }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const { edit } = use(Form);
  const latest = useEffectEvent(() => ({ text, root, onChange, history }));

  useLayoutEffect(() => {
    const step = (way: "undo" | "redo") => () => (latest().history[way](), true);
    const created = new EditorView({
      parent: parent.current!,
      doc: latest().text,
      extensions: [
        lintGutter(),
        lineNumbers(),
        highlightActiveLine(),
        bracketMatching(),
        yaml(),
        syntaxHighlighting(classHighlighter),
        autocompletion({ override: [(context) => complete(latest().root, context)], icons: false }),
        keymap.of([
          { key: "Mod-z", run: step("undo") },
          { key: "Mod-y", run: step("redo") },
          { key: "Mod-Shift-z", run: step("redo") },
          { key: "Tab", run: acceptCompletion },
          ...defaultKeymap,
          ...searchKeymap,
          ...lintKeymap,
        ]),
        EditorView.lineWrapping,
        // A file is for the page to open, and is not pasted into the middle of this one.
        EditorView.domEventHandlers({ drop: carriesFiles }),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromOutside))) {
            latest().onChange(state.doc.toString());
          }
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, [label]);

  useLayoutEffect(() => {
    const editor = view.current!;
    const changes = splice(editor.state.doc.toString(), withUnixLines(text));
    if (changes.from === changes.to && !changes.insert) return;
    editor.dispatch({ changes, annotations: fromOutside.of(true) });
    // Only the editor scrolls to the change: the page must stay with the field that made it.
    const { top } = editor.lineBlockAt(changes.from);
    const { scrollTop, clientHeight } = editor.scrollDOM;
    if (top < scrollTop || top > scrollTop + clientHeight - 40)
      editor.scrollDOM.scrollTop = top - clientHeight / 2;
  }, [text]);

  useEffect(() => {
    const editor = view.current!;
    const diagnostics = issues.map(({ severity, message, fix, ...place }): Diagnostic => ({
      ...wordAt(editor.state.doc, place),
      message,
      severity: severity === "note" ? "info" : severity,
      actions: fix ? [{ name: fix.description, apply: () => edit(fix.edits) }] : [],
    }));
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  }, [issues, edit, label]);

  useImperativeHandle(ref, () => ({
    reveal(place) {
      const editor = view.current!;
      const { from } = wordAt(editor.state.doc, place);
      editor.dispatch({
        selection: { anchor: from },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
      editor.focus();
    },
  }));

  return <div className="editor" ref={parent} />;
}
