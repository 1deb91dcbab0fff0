// A field of any kind, and groups of them.
import { ChevronDown, ChevronUp } from "lucide-react";
import { use, useState, type ReactNode } from "react";
import { label as labelOf } from "@/lib/format";
import { applyEdit, editOf, isMapping, show, valueAt } from "@/lib/values";
import { Prose } from "@/ui/Text";
import { MapField, NamesField, RecordsField } from "./Collections";
import { Form, writeBelow, type FieldProps, type Write } from "./context";
import { issuesWithin, isWithin, spelledOut, type Group } from "./field";
import { Issues } from "./Issues";
import { Leaf } from "./Leaf";

/** A group's fields: those that matter or have a value, and the rest on request. */
export function Fields({ field, path, value, write }: FieldProps<Group>) {
  const { issues } = use(Form);
  const [all, setAll] = useState(false);
  // A field that has been edited stays, even if it is emptied again.
  const [touched, setTouched] = useState<string[]>([]);
  const content = spelledOut(field, value);
  const marked = field.fields.some(({ prominent }) => prominent);
  const usual = field.fields.filter(
    ({ key, prominent, required }) =>
      !marked ||
      prominent ||
      required ||
      valueAt(content, [key]) !== undefined ||
      touched.includes(key) ||
      issuesWithin(issues, [...path, key]).length,
  );
  const hidden = field.fields.length - usual.length;
  const writeKey: Write = (changed, below = []) => {
    setTouched([...new Set([...touched, ...below.slice(0, 1)])]);
    const whole = applyEdit(content, editOf(below, changed));
    if (show(whole) === "{}" && field.enabled === undefined && field.key) write(undefined);
    else if (isMapping(value) || value == null) write(changed, below);
    else write(whole);
  };
  const elsewhere = issuesWithin(issues, path).filter(
    (issue) =>
      path.length &&
      !field.fields.some(({ key }) => isWithin(issue.path, [...path, key].join("."))),
  );
  return (
    <div className="fields">
      <Issues issues={elsewhere} />
      {(all ? field.fields : usual).map((inner) => (
        <FieldView
          key={inner.key}
          field={inner}
          path={[...path, inner.key]}
          value={valueAt(content, [inner.key])}
          write={writeBelow(writeKey, inner.key)}
        />
      ))}
      {hidden > 0 && (
        <button
          type="button"
          className="quiet small"
          aria-expanded={all}
          onClick={() => setAll(!all)}
        >
          {all ? <ChevronUp /> : <ChevronDown />}{" "}
          {all ? "Fewer settings" : `More settings (${hidden})`}
        </button>
      )}
    </div>
  );
}

export function Section({
  legend,
  help,
  children,
}: {
  legend: ReactNode;
  help?: string;
  children: ReactNode;
}) {
  return (
    <fieldset className="section">
      <legend>{legend}</legend>
      {help && (
        <small>
          <Prose text={help} />
        </small>
      )}
      {children}
    </fieldset>
  );
}

function GroupField(props: FieldProps<Group>) {
  const { field, path, value, write, label = labelOf(field.key) } = props;
  const issues = issuesWithin(use(Form).issues, path);
  if (field.words?.length) {
    // A word, or the group.
    const words = field.words;
    return (
      <Section legend={label} help={field.help}>
        <select
          aria-label={label}
          value={isMapping(value) ? "{}" : show(value)}
          onChange={({ target }) => write(target.value === "{}" ? {} : target.value || undefined)}
        >
          <option value="">not set</option>
          <option value="{}">a part of a larger array</option>
          {words.map((word) => (
            <option key={word}>{word}</option>
          ))}
        </select>
        {isMapping(value) ? <Fields {...props} /> : <Issues issues={issues} />}
      </Section>
    );
  }
  if (field.enabled === undefined)
    return (
      <Section legend={label} help={field.help}>
        <Fields {...props} />
      </Section>
    );
  const on = value !== undefined && !["false", "off", "no"].includes(show(value));
  const toggle = (
    <label className="check">
      <input type="checkbox" checked={on} onChange={() => write(on ? undefined : field.enabled)} />
      {label}
    </label>
  );
  return (
    <Section legend={toggle} help={field.help}>
      {on ? <Fields {...props} /> : <Issues issues={issues} />}
    </Section>
  );
}

export function FieldView(props: FieldProps) {
  const { field, value } = props;
  switch (field.kind) {
    case "group":
      return <GroupField {...props} field={field} />;
    case "names":
      return <NamesField {...props} field={field} />;
    case "map":
      return <MapField {...props} field={field} />;
    case "records":
      return <RecordsField {...props} field={field} />;
    default:
      // Some keys take a scalar or a map of more of the same.
      return ["text", "value"].includes(field.kind) && isMapping(value) ? (
        <MapField
          {...props}
          field={{
            ...field,
            kind: "map",
            words: [],
            item: { kind: field.kind === "value" ? "value" : "text", key: "" },
          }}
        />
      ) : (
        <Leaf {...props} />
      );
  }
}
