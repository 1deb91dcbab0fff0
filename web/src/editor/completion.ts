import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { fieldAt, type Field } from "@/forms/field";
import { cursorAt, type Cursor } from "./cursor";

export function completionsAt(root: Field, { path, expects }: Cursor): Completion[] {
  const found = fieldAt(root, path);
  const field = found?.kind === "records" ? found.item : found;
  if (!field) return [];
  if (expects === "key" && field.kind === "group") {
    return field.fields.map(({ key, help, fallback, prominent }) => ({
      label: key,
      apply: `${key}: `,
      info: help,
      detail: fallback,
      boost: prominent ? 1 : 0,
    }));
  }
  const shorthand = field.kind === "group" && field.shorthand ? field.fields[0]?.words : undefined;
  const words = field.kind === "boolean" ? ["true", "false"] : (shorthand ?? field.words ?? []);
  return words.map((word) => ({
    label: word,
    detail: word === field.fallback ? "default" : undefined,
  }));
}

export function complete(
  root: Field | undefined,
  context: CompletionContext,
): CompletionResult | null {
  const cursor = cursorAt(context.state.sliceDoc(0, context.pos));
  if (!root || !cursor || !(cursor.word || context.explicit)) return null;
  const options = completionsAt(root, cursor);
  // A whole value needs no list, which would take the Enter that is meant for the next line.
  const whole = cursor.expects !== "key" && options.some(({ label }) => label === cursor.word);
  return whole && !context.explicit ? null : { from: context.pos - cursor.word.length, options };
}
