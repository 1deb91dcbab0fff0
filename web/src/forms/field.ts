// What a form or the editor's completion knows of a key, whether from an option table or a schema.
import type { Schemas } from "@/api/client";
import { isMapping, type Path } from "@/lib/values";

interface Common {
  key: string;
  help?: string;
  required?: boolean;
  /** Shown even while it has no value. */
  prominent?: boolean;
  /** What holds while it has no value. */
  fallback?: string;
  /** Words that it accepts, perhaps among others. */
  words?: string[];
}

export interface Group extends Common {
  kind: "group";
  fields: Field[];
  /** It may be written as its first field's value. */
  shorthand?: boolean;
  /** Its presence means something. This value turns it on. */
  enabled?: unknown;
}

export type Field =
  | Group
  | (Common & { kind: "text" | "value" | "choice" | "boolean" | "yaml" })
  /** Scalars with commas between them, or on a line each. `none`: [] differs from unknown. */
  | (Common & { kind: "list" | "lines"; none?: boolean })
  /** Some of `words`, as a list, or as a map to each one's `item`. */
  | (Common & { kind: "names"; item?: Group })
  | (Common & { kind: "map"; item: Field })
  | (Common & { kind: "records"; item: Group; none?: boolean });

export type FieldOf<Kind> = Field & { kind: Kind };

/** Something wrong with the key at a dotted path. */
export type Issue = Pick<Schemas["Finding"], "path" | "severity" | "message" | "fix">;

export const isWithin = (path: string, holder: string) =>
  path === holder || path.startsWith(`${holder}.`);

export const issuesWithin = <T extends Issue>(issues: T[], path: Path) =>
  issues.filter((issue) => isWithin(issue.path, path.join(".")));

export function fieldAt(root: Field, path: Path): Field | undefined {
  return path.reduce<Field | undefined>((holder, key) => {
    if (holder?.kind === "records") holder = holder.item;
    if (holder?.kind === "group") return holder.fields.find((field) => field.key === key);
    return holder && "item" in holder ? holder.item : undefined;
  }, root);
}

/** A group's keys, however it was written. */
export function spelledOut(group: Group, value: unknown) {
  if (isMapping(value)) return value;
  const first = group.fields[0];
  return first && group.shorthand && typeof value === "string" ? { [first.key]: value } : {};
}

/** The server's lines "[FILE:LINE:COLUMN: ][PATH: ]what is wrong", as issues. */
export function issuesOfRefusal(message: string) {
  return message.split("\n").map((text) => {
    const [, line, column, path, rest] =
      /^(?:\w+:(\d+)(?::(\d+))?: )?(?:([\w.[\]-]+): )?(.*)$/.exec(text) ?? [];
    return {
      path: path?.replace(/^body\.(profile\.?)?/, "") ?? "",
      message: rest ?? text,
      severity: "error" as const,
      fix: null,
      line: Number(line ?? 1),
      column: Number(column ?? 1),
    };
  });
}
