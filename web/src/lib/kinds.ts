// What a file is, so that a wrong one is refused by name and replaces nothing. It goes by keys
// alone, since a file with a mistake in its YAML must still open to be corrected.
import { readText, type NamedText } from "./files";

const KINDS = {
  report: { called: "a run's report", page: "Reports", keys: ["tailrace_report"] },
  tuning: { called: "a tuning result", page: "Reports", keys: ["tailrace_tuning"] },
  workload: { called: "a workload", page: "Workloads", keys: ["tailrace_workload"] },
  profile: { called: "a site profile", page: "Publish", keys: ["tailrace_profile"] },
  // Last, because it needs no mark of its own, and the others have some of its keys too.
  strategy: {
    called: "a strategy",
    page: "Compose",
    keys: "tailrace types metadata data streams checkpoints plugins include pdi".split(" "),
  },
};

export type Kind = keyof typeof KINDS;

const withoutComments = (text: string) => text.replace(/(^|\s)#.*/g, "$1");

export function kindOf(text: string): Kind | undefined {
  const content = withoutComments(text);
  const has = (keys: string[]) =>
    new RegExp(`(^|[{,])[ \\t\\xa0]*["']?(${keys.join("|")})["']?[ \\t]*:`, "im").test(content);
  return (Object.keys(KINDS) as Kind[]).find((kind) => has(KINDS[kind].keys));
}

/** Gives the file's kind if it is a wanted one. Otherwise it throws, and says what the file is. */
export function requireKind<Wanted extends Kind>({ name, text }: NamedText, ...wanted: Wanted[]) {
  const kind = kindOf(text);
  if (wanted.includes(kind as Wanted)) return kind as Wanted;
  const expected = wanted.map((one) => KINDS[one].called).join(" or ");
  if (kind) {
    const { called, page } = KINDS[kind];
    throw new Error(`${name} is ${called}, not ${expected}. It opens on ${page}.`);
  }
  if (!text.trim()) throw new Error(`${name} is empty, so it is not ${expected}.`);
  const keys = wanted.flatMap((one) => KINDS[one].keys).map((key) => `\`${key}\``);
  throw new Error(`${name} is not ${expected}: it has no key ${keys.join(" or ")}.`);
}

export async function readAs(file: File, ...wanted: Kind[]) {
  const read = await readText(file);
  requireKind(read, ...wanted);
  return read;
}
