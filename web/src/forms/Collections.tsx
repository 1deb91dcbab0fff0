// The fields that hold any number of things.
import { Plus, Trash2 } from "lucide-react";
import { use, useState } from "react";
import { label as labelOf } from "@/lib/format";
import { asList, asMapping, isMapping, isScalar, show, valueAt } from "@/lib/values";
import { IconButton } from "@/ui/Button";
import { Form, writeBelow, type FieldProps } from "./context";
import { Entry, NameForm } from "./Entry";
import { issuesWithin, type FieldOf } from "./field";
import { Fields, FieldView, Section } from "./FieldView";
import { Issues } from "./Issues";

const FEW_NAMES = 24;

export function NamesField({
  field,
  path,
  value,
  write,
  label = labelOf(field.key),
}: FieldProps<FieldOf<"names">>) {
  const [filter, setFilter] = useState("");
  const [detailed, setDetailed] = useState(false);
  const chosen = new Set(isMapping(value) ? Object.keys(value) : asList(value).map(show));
  const known = [...new Set([...(field.words ?? []), ...chosen])];
  const matching = known.filter((name) => name.toLowerCase().includes(filter.toLowerCase()));
  const { item } = field;
  const asMap = () =>
    Object.fromEntries([...chosen].map((name) => [name, valueAt(value, [name]) ?? {}]));
  /** In a map, one name is one edit, so that the others' settings are not written again. */
  function choose(names: string[]) {
    const [one, ...more] = [...new Set([...names, ...chosen])].filter(
      (name) => names.includes(name) !== chosen.has(name),
    );
    if (!names.length) write(undefined);
    else if (!isMapping(value)) write(names);
    else if (one !== undefined && !more.length) write(chosen.has(one) ? undefined : {}, [one]);
    else write(Object.fromEntries(names.map((name) => [name, valueAt(value, [name]) ?? {}])));
  }
  return (
    <Section legend={label}>
      {known.length > FEW_NAMES && (
        <div className="row">
          <input
            type="search"
            aria-label="Find a variable"
            placeholder={`${chosen.size} of ${known.length} chosen`}
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
          <button
            type="button"
            className="small"
            onClick={() => choose([...new Set([...chosen, ...matching])])}
          >
            Choose all {matching.length}
          </button>
        </div>
      )}
      {!known.length && <small>Declare a variable under Data first.</small>}
      <div className="chips">
        {matching.slice(0, FEW_NAMES).map((name) => (
          <label key={name} className="check chip">
            <input
              type="checkbox"
              checked={chosen.has(name)}
              onChange={() =>
                choose(
                  chosen.has(name)
                    ? [...chosen].filter((other) => other !== name)
                    : [...chosen, name],
                )
              }
            />
            {name}
          </label>
        ))}
        {matching.length > FEW_NAMES && <small>and {matching.length - FEW_NAMES} more</small>}
        {item && chosen.size > 0 && (
          <button
            type="button"
            className="quiet small"
            aria-expanded={detailed}
            onClick={() => setDetailed(!detailed)}
          >
            Settings of each
          </button>
        )}
      </div>
      {detailed &&
        item &&
        matching
          .filter((name) => chosen.has(name))
          .slice(0, FEW_NAMES)
          .map((name) => {
            const own = valueAt(value, [name]);
            return (
              <Entry key={name} name={name} path={[...path, name]}>
                {Array.isArray(own) ? (
                  <small>This variable has several transfers. Edit them in the YAML.</small>
                ) : (
                  <Fields
                    field={item}
                    path={[...path, name]}
                    value={own}
                    write={(changed, below) => {
                      if (!isMapping(value)) write(asMap());
                      writeBelow(write, name)(changed, below);
                    }}
                  />
                )}
              </Entry>
            );
          })}
      <Issues issues={issuesWithin(use(Form).issues, path)} />
    </Section>
  );
}

export function MapField({
  field,
  path,
  value,
  write,
  label = labelOf(field.key),
}: FieldProps<FieldOf<"map">>) {
  const entries = Object.entries(asMapping(value));
  const remove = (key: string) => (entries.length > 1 ? write(undefined, [key]) : write(undefined));
  return (
    <Section legend={label} help={field.help}>
      <Issues issues={use(Form).issues.filter((issue) => issue.path === path.join("."))} />
      {entries.map(([key, item]) => (
        <div key={key} className="removable">
          <FieldView
            field={field.item}
            label={key}
            path={[...path, key]}
            value={item}
            write={writeBelow(write, key)}
          />
          <IconButton label={`Remove ${key}`} icon={Trash2} onClick={() => remove(key)} />
        </div>
      ))}
      <NameForm
        action="Add"
        label={`New key in ${label}`}
        words={field.words}
        taken={entries.map(([key]) => key)}
        onName={(key) => write(["text", "value"].includes(field.item.kind) ? "" : {}, [key])}
      />
    </Section>
  );
}

const NAMING = ["name", "title", "label", "kind"];

const summaryOf = (record: unknown) =>
  Object.entries(asMapping(record))
    .flatMap(([key, item]) => (isScalar(item) && !NAMING.includes(key) ? `${key} ${item}` : []))
    .join(", ");

export function RecordsField({
  field,
  path,
  value,
  write,
  label = labelOf(field.key),
}: FieldProps<FieldOf<"records">>) {
  const records = asList(value);
  const [added, setAdded] = useState<number>();
  const nameOf = (record: unknown, index: number) =>
    show(NAMING.map((key) => valueAt(record, [key])).find(Boolean)) || `Item ${index + 1}`;
  return (
    <Section legend={label} help={field.none ? undefined : field.help}>
      {" "}
      {records.map((record, index) => (
        <Entry
          key={index}
          name={nameOf(record, index)}
          summary={summaryOf(record)}
          path={[...path, String(index)]}
          startsOpen={index === added}
          onRemove={() => write(records.length > 1 ? records.toSpliced(index, 1) : undefined)}
        >
          <Fields
            field={field.item}
            path={[...path, String(index)]}
            value={record}
            write={writeBelow(write, String(index))}
          />
        </Entry>
      ))}
      <div className="row">
        <button
          type="button"
          className="small"
          aria-label={`Add to ${label}`}
          onClick={() => {
            setAdded(records.length);
            write([...records, {}]);
          }}
        >
          <Plus /> Add
        </button>
        {field.none && !records.length && (
          <label className="check">
            <input
              type="checkbox"
              checked={value != null}
              onChange={() => write(value == null ? [] : undefined)}
            />
            Known to have none
          </label>
        )}
      </div>
    </Section>
  );
}
