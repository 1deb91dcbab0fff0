// The reports and tuning results that this tab has been given.
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { answer, api } from "@/api/client";
import { download, readText, type NamedText } from "@/lib/files";
import { requireKind } from "@/lib/kinds";
import { inTab } from "@/lib/storage";
import { offerUndo } from "@/ui/undoable";

const MOST_REPORTS = 8;

interface Files {
  reports: NamedText[];
  tunings: NamedText[];
}

export const useFiles = create(
  persist((): Files => ({ reports: [], tunings: [] }), {
    name: "reports",
    version: 1,
    storage: inTab(),
  }),
);

export const analyze = (reports: NamedText[]) =>
  answer(api.POST("/api/v1/reports/analyze", { body: { reports } }));
export const summarize = (body: NamedText) =>
  answer(api.POST("/api/v1/tuning/summarize", { body }));

export async function downloadPage(given: NamedText[] | NamedText) {
  const page = Array.isArray(given)
    ? api.POST("/api/v1/reports/page", { body: { reports: given } })
    : api.POST("/api/v1/tuning/page", { body: given });
  download(Array.isArray(given) ? "report.html" : "tuning.html", (await answer(page)).html);
}

async function addOne(dropped: File) {
  const file = await readText(dropped);
  const kind = requireKind(file, "report", "tuning") === "tuning" ? "tunings" : "reports";
  await (kind === "tunings" ? summarize(file) : analyze([file]));
  const files = useFiles.getState();
  if (files[kind].some(({ name, text }) => text === file.text && name.startsWith(file.name)))
    return;
  if (kind === "reports" && files.reports.length >= MOST_REPORTS) {
    throw new Error(
      `${file.name} is left out: ${MOST_REPORTS} reports can be compared. Remove one first.`,
    );
  }
  // Most runs call theirs report.json.
  const taken = [...files.reports, ...files.tunings].map(({ name }) => name);
  let name = file.name;
  for (let number = 2; taken.includes(name); number++) name = `${file.name} (${number})`;
  useFiles.setState({ [kind]: [...files[kind], { ...file, name }] });
}

/** One bad file does not keep the others out. */
export async function add(dropped: File[]) {
  const refusals: string[] = [];
  for (const file of dropped)
    await addOne(file).catch((error: Error) => refusals.push(error.message));
  if (refusals.length) throw new Error(refusals.join("\n"));
}

export function remove(names: string[]) {
  const before = useFiles.getState();
  const goes = ({ name }: NamedText) => names.includes(name);
  const others = (files: NamedText[]) => files.filter((file) => !goes(file));
  useFiles.setState({ reports: others(before.reports), tunings: others(before.tunings) });
  offerUndo(`Removed ${names.join(", ")}`, () =>
    useFiles.setState((now) => {
      const back = (kind: keyof Files) => [
        ...before[kind].filter(
          (file) =>
            now[kind].includes(file) ||
            (goes(file) && !now[kind].some(({ name }) => name === file.name)),
        ),
        ...now[kind].filter((file) => !before[kind].includes(file)),
      ];
      return { reports: back("reports"), tunings: back("tunings") };
    }),
  );
}
