// Between what is typed in a field and the value that the document gets.

/** Only whole numbers are told from text, as on the server, so that the version 1.10 stays. */
export function scalarOf(typed: string): string | number {
  const text = typed.trim();
  return /^(0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

/** Splits at the commas that are not inside brackets. "[a, b]", as in YAML, is "a, b". */
export function listOf(typed: string): (string | number)[] {
  const items = [""];
  let depth = 0;
  for (const letter of typed.trim().replace(/^\[(.*)\]$/, "$1")) {
    depth += Number("([{".includes(letter)) - Number(")]}".includes(letter));
    if (letter === "," && depth <= 0) items.push("");
    else items[items.length - 1] += letter;
  }
  return items
    .filter((item) => item.trim())
    .map((item) => scalarOf(item.replace(/^\s*(['"])(.*)\1\s*$/, "$2")));
}

export const linesOf = (typed: string) =>
  typed
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** For a key that takes any type, such as an attribute: it is read as YAML would read it. */
export function valueOf(typed: string): string | number | boolean | (string | number)[] {
  const text = typed.trim();
  if (/^\[.*\]$/.test(text)) return listOf(text);
  return text === "true" || text === "false" ? text === "true" : scalarOf(text);
}
