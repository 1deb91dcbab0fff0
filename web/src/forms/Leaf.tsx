// The fields that are one control.
import { use, useId, useState, type ComponentProps } from "react";
import { label as labelOf } from "@/lib/format";
import { asList, isMapping, isScalar, show } from "@/lib/values";
import { Prose } from "@/ui/Text";
import { Form, type FieldProps } from "./context";
import { issuesWithin } from "./field";
import { Issues } from "./Issues";
import { linesOf, listOf, scalarOf, valueOf } from "./typing";

type Control = Pick<
  ComponentProps<"input">,
  "id" | "aria-describedby" | "aria-invalid" | "aria-required"
>;
type Props = FieldProps & { control: Control };

const joined = (separator: string) => (value: unknown) => asList(value).map(show).join(separator);
const bracketed = (value: unknown) =>
  Array.isArray(value) ? `[${joined(", ")(value)}]` : show(value);

const SPELLINGS = {
  text: { read: scalarOf, spell: joined("") },
  value: { read: valueOf, spell: bracketed },
  list: { read: listOf, spell: joined(", ") },
  lines: { read: linesOf, spell: joined("\n") },
};

function Typed({ field, value, write, control, kind }: Props & { kind: keyof typeof SPELLINGS }) {
  const { absent } = use(Form);
  const { read, spell } = SPELLINGS[kind];
  const written = spell(value);
  // What is typed stays as it is, spaces and all, until something else changes the value.
  const [typing, setTyping] = useState<{ text: string; means: string }>();
  const text = typing?.means === written ? typing.text : written;
  const words = useId();
  const props = {
    ...control,
    value: text,
    placeholder: Array.isArray(value) ? "none" : (field.fallback ?? absent),
    spellCheck: false,
    autoComplete: "off",
    onChange({ target }: { target: { value: string } }) {
      const parsed = read(target.value);
      // An emptied field keeps its key, and so its place and its comment, until the focus leaves.
      const empty = !asList(parsed).join("");
      setTyping({ text: target.value, means: empty ? written : spell(parsed) });
      if (!empty) write(parsed);
    },
    onBlur() {
      if (written && !text.trim()) write(undefined);
      setTyping(undefined);
    },
  };
  if (kind === "lines") return <textarea {...props} rows={2} />;
  return (
    <>
      <input {...props} list={field.words?.length ? words : undefined} />
      <datalist id={words}>
        {field.words?.map((word) => (
          <option key={word} value={word} />
        ))}
      </datalist>
    </>
  );
}

function Chosen({ field, value, write, control }: Props) {
  const { absent } = use(Form);
  const boolean = field.kind === "boolean";
  const name = (word: string) => (boolean && { true: "yes", false: "no" }[word]) || word;
  const offered = boolean ? ["true", "false"] : (field.words ?? []);
  return (
    <select
      {...control}
      value={show(value)}
      data-absent={value == null}
      onChange={({ target }) =>
        write(!target.value ? undefined : boolean ? target.value === "true" : target.value)
      }
    >
      <option value="">
        {field.fallback ? `${name(field.fallback)} (default)` : absent || "not set"}
      </option>
      {[...new Set([...offered, show(value)])].filter(Boolean).map((word) => (
        <option key={word} value={word}>
          {name(word)}
        </option>
      ))}
    </select>
  );
}

function ControlOf(props: Props) {
  const {
    field: { kind },
    value,
    control,
  } = props;
  const simple = value == null || isScalar(value);
  if ((kind === "choice" || kind === "boolean") && simple) return <Chosen {...props} />;
  if (kind === "text" && simple) return <Typed {...props} kind={kind} />;
  if (kind === "value" && asList(value).every(isScalar)) return <Typed {...props} kind={kind} />;
  if ((kind === "list" || kind === "lines") && !asList(value).some(isMapping))
    return <Typed {...props} kind={kind} />;
  return (
    <input
      {...control}
      readOnly
      value={show(value)}
      placeholder="Edit this in the YAML"
      title="Edit this in the YAML"
    />
  );
}

export function Leaf(props: FieldProps) {
  const { field, path, label = labelOf(field.key) } = props;
  const id = useId();
  const issues = issuesWithin(use(Form).issues, path);
  const control = {
    id,
    "aria-describedby": `${id}-help ${id}-issues`,
    "aria-invalid": issues.some(({ severity }) => severity === "error"),
    "aria-required": field.required,
  };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div>
        <ControlOf {...props} control={control} />
        {field.help && (
          <small id={`${id}-help`}>
            <Prose text={field.help} />
          </small>
        )}
      </div>
      <Issues id={`${id}-issues`} issues={issues} />
    </div>
  );
}
