import type { Schemas } from "@/api/client";
import { createDocument } from "@/editor/document";
import { readText, type NamedText } from "@/lib/files";
import { requireKind } from "@/lib/kinds";
import { HEAT } from "./examples";

export const STRATEGY_FILE = "strategy.yaml";

export interface Draft {
  name: string;
  text: string;
  /** The files that `include` names, by path. */
  includes: Record<string, string>;
  site: string | null;
  job: Schemas["Job"];
  /** The saved strategy that this continues. */
  savedId: string | null;
  /** The version of it that this text started from. Saving over any other is a conflict. */
  version?: number;
  /** The user gave the job's size, so choosing a site leaves it. */
  sized?: boolean;
}

export const strategy = createDocument<Draft>("strategy", {
  name: HEAT.name,
  text: HEAT.text,
  includes: {},
  site: null,
  job: { nodes: 4, ranks_per_node: 64, values: HEAT.values },
  savedId: null,
});

export const useDraft = () => strategy.useStore((state) => state.draft);
export const currentDraft = () => strategy.useStore.getState().draft;

/** A value that was emptied keeps its field, and is not sent. */
export function requestOf({ text, includes, site, job }: Draft) {
  const values = Object.entries(job.values ?? {}).filter(([, value]) => value.trim());
  return { text, includes, site, job: { ...job, values: Object.fromEntries(values) } };
}

/** Another strategy, for the same site and job size. */
export function startFrom(name: string, text: string, values = {}, includes = {}, unsaved = true) {
  const job = { ...currentDraft().job, values };
  strategy.replace({ name, text, includes, savedId: null, job }, { unsaved });
}

/** Of files dropped together, the strategy is the one that no other names. */
function sortOut(files: NamedText[]) {
  const pathOf = (file: NamedText) =>
    files
      .filter((other) => other !== file)
      .flatMap(({ text }) => text.replace(/(^|\s)#.*/g, "").split(/[\s,[\]{}'"]+/))
      .find((word) => word === file.name || word.endsWith(`/${file.name}`));
  const [main, ...others] = files.filter((file) => !pathOf(file));
  if (!main || others.length) {
    throw new Error("Drop one strategy, and with it only the files that it includes.");
  }
  const included = files.filter((file) => file !== main);
  return { main, includes: Object.fromEntries(included.map((file) => [pathOf(file)!, file.text])) };
}

export async function openFiles(files: File[]) {
  const { main, includes } = sortOut(await Promise.all(files.map(readText)));
  requireKind(main, "strategy");
  startFrom(main.name.replace(/\.ya?ml$/i, ""), main.text, {}, includes, false);
}
