// A strategy's fields, from the compiler's option tables.
import type { Schemas } from "@/api/client";
import type { Field, Group } from "@/forms/field";
import { asList, asMapping, isMapping, show, valueAt } from "@/lib/values";

type Option = Schemas["Option"];
type Tables = Schemas["OptionTables"];

/** What the strategy and its included files declare. */
export interface Names {
  data: string[];
  variables: string[];
  types: string[];
  events: string[];
  written: string[];
}

// A form shows these before they have a value, and the rest on request.
const PROMINENT = new Set([
  ...["type", "subtype", "size", "global"].map((key) => `data.${key}`),
  ...["metadata.type", "types.type", "clock", "report", "on_error", "logging"],
  ...["on_event", "when", "write", "file", "append", "period", "compress", "async"].map(
    (key) => `streams.${key}`,
  ),
  ...["save_on", "when", "interval", "restore_on", "keep"].map((key) => `checkpoints.${key}`),
]);
const COMPOUND_TYPES = ["array", "blocks", "string", "struct", "record", "tuple", "pointer", "any"];

export function namesIn(documents: unknown[]): Names {
  const section = (key: string) =>
    documents.flatMap((content) => Object.entries(asMapping(valueAt(content, [key]))));
  const keys = (key: string) => section(key).map(([name]) => name);
  const events = [...section("streams"), ...section("checkpoints")].flatMap(([, entry]) =>
    ["on_event", "save_on", "restore_on"].flatMap((key) => asList(valueAt(entry, [key])).map(show)),
  );
  const written = section("streams").flatMap(([, entry]) => {
    const names = valueAt(entry, ["write"]);
    return isMapping(names) ? Object.keys(names) : asList(names).map(show);
  });
  return {
    written,
    data: keys("data"),
    variables: [...keys("data"), ...keys("metadata")],
    types: keys("types"),
    events: [...new Set(events)],
  };
}

export function strategyFields(tables: Tables, names: Names): Group {
  const backends = tables.plugins.filter(({ kind }) => kind === "backend");
  const types = [...tables.scalar_types, ...names.types];
  const suggestions: Record<string, string[]> = {
    type: [...COMPOUND_TYPES, ...types],
    subtype: types,
    backend: backends.map(({ name }) => name),
    calendar: ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"],
    length: ["1 hour", "6 hours", "1 day", "1 month", "1 year"],
    map: names.variables,
    on_event: names.events,
    save_on: names.events,
  };

  function table(name: NonNullable<Option["item_table"]>, place: string): Group {
    const whole =
      name === "symbol"
        ? { ...tables.type, fields: [...tables.type.fields, ...tables.symbol.fields] }
        : tables[name];
    return {
      kind: "group",
      key: "",
      shorthand: whole.shorthand,
      fields: whole.fields.map((inner) => convert(inner, place)),
    };
  }

  /** All backends' settings. The check says so when one is not the stream's. */
  function backendOptions(): Field[] {
    const merged = new Map<string, Field>();
    for (const { name, options } of backends) {
      for (const field of options?.fields.map((inner) => convert(inner, "options")) ?? []) {
        const twin = merged.get(field.key);
        merged.set(field.key, {
          ...field,
          help: `${twin?.help ?? ""} ${name}: ${field.help}`.trim(),
          fallback: twin ? undefined : field.fallback,
          words: [...new Set([...(twin?.words ?? []), ...(field.words ?? [])])],
        });
      }
    }
    return [...merged.values()];
  }

  function convert(option: Option, holder: string): Field {
    const key = option.key ?? "";
    const place = [holder, key].filter(Boolean).join(".");
    const common = {
      key,
      help: option.help ?? undefined,
      required: option.required,
      prominent: PROMINENT.has(place),
      fallback: option.default ?? undefined,
      words:
        option.type === "name"
          ? names.variables
          : option.type === "type"
            ? tables.scalar_types
            : (suggestions[key] ?? option.choices),
    };
    if (option.item_table === "transfer")
      return { ...common, kind: "names", words: names.variables, item: table("transfer", place) };
    if (option.item_table) return { ...common, kind: "map", item: table(option.item_table, place) };
    if (place === "streams.options") return { ...common, kind: "group", fields: backendOptions() };
    if (option.fields.length) {
      // A checkpoint has a level by naming it, even with no settings.
      const enabled = option.switch ? true : holder === "checkpoints.levels" ? {} : undefined;
      const fields = option.fields.map((inner) => convert(inner, place));
      return { ...common, kind: "group", fields, enabled, shorthand: option.shorthand };
    }
    if (option.item?.type === "name") return { ...common, kind: "names", words: names.variables };
    if (option.type === "map" && option.item)
      return { ...common, kind: "map", item: convert(option.item, place) };
    if (option.type === "value") return { ...common, kind: "value" };
    if (option.type === "list") return { ...common, kind: "list" };
    if (["members", "elements", "plugins"].includes(key)) return { ...common, kind: "yaml" };
    return {
      ...common,
      kind: option.type === "bool" ? "boolean" : option.type === "choice" ? "choice" : "text",
    };
  }

  return convert(tables.strategy, "") as Group;
}

/** The paths that a strategy includes. */
export const includedPaths = (content: unknown) =>
  asList(valueAt(content, ["include"])).map((item) => show(isMapping(item) ? item.file : item));
