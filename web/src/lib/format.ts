// Quantities, for people. A missing one is unknown.
type Maybe = number | null | undefined;

const UNKNOWN = "unknown";
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (value: Maybe) => (value == null ? UNKNOWN : whole.format(value));

export const counted = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function bytes(value: Maybe): string {
  if (value == null) return UNKNOWN;
  let [amount, unit] = [value, 0];
  for (; amount >= 999.5 && unit < BYTE_UNITS.length - 1; unit++) amount /= 1024;
  return `${rounded.format(amount)} ${BYTE_UNITS[unit]}`;
}

export const rate = (value: Maybe) => (value == null ? UNKNOWN : `${bytes(value)}/s`);

export function seconds(value: Maybe): string {
  if (value == null) return UNKNOWN;
  if (value >= 7200) return `${rounded.format(value / 3600)} h`;
  if (value >= 120) return `${rounded.format(value / 60)} min`;
  if (value >= 0.9995 || value === 0) return `${rounded.format(value)} s`;
  return value >= 1e-3 ? `${rounded.format(value * 1e3)} ms` : `${rounded.format(value * 1e6)} µs`;
}

export const percent = (share: Maybe) =>
  share == null ? UNKNOWN : `${rounded.format(share * 100)}%`;

export const factor = (value: Maybe) => (value == null ? UNKNOWN : `${value.toFixed(2)}×`);

export const moment = (time: string | number) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

const SPELLINGS = new Map(
  ["OSTs", "MDTs", "MPI", "ABI", "CPU", "GPUs", "MTBF", "URL", "ID", "Spack"].map((word) => [
    word.toLowerCase(),
    word,
  ]),
)
  .set("io", "I/O")
  .set("dir", "directory")
  .set("filesystem", "file system")
  .set("filesystems", "file systems");

/** A key as a label: io_ranks is "I/O ranks". */
export function label(key: string): string {
  const words = key
    .split("_")
    .map((word) => SPELLINGS.get(word) ?? word)
    .join(" ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

const FIELDS: Record<string, string> = {
  ranks_per_node: "Ranks a node",
  node_mtbf: "A node fails once in",
  time: "Time limit",
  command: "Program and arguments",
  queue: "Partition or queue",
  base_version: "Version",
};

/** The server names a refused value by its path in the request, and the page by its field. */
export const withFieldNames = (message: string) =>
  message.replace(
    /^body\.(?!profile\b)(?:(?:job|target)\.)?(\w+)(?:\.([^:\s]+))?[^:\n]*:/gm,
    (_, key: string, inner: string) =>
      `${key === "values" ? `$${inner}` : Object.hasOwn(FIELDS, key) ? FIELDS[key] : label(key)}:`,
  );
