import { answer, api, type Schemas } from "@/api/client";
import { createDocument } from "@/editor/document";
import { bytes } from "@/lib/format";
import { readAs } from "@/lib/kinds";

const MAX_LOG_BYTES = 128 << 20;

export interface Draft {
  /** The file's or the example's name. Empty while there is no workload. */
  source: string;
  text: string;
  /** What the log showed, whatever has been adjusted since. */
  families: Schemas["FileFamily"][];
  notes: Schemas["Note"][];
}

export const workload = createDocument<Draft>("workload", {
  source: "",
  text: "",
  families: [],
  notes: [],
});
export const useDraft = () => workload.useStore(({ draft }) => draft);

export const startFrom = (source: string, text: string) =>
  workload.replace({ source, text, families: [], notes: [] }, { unsaved: false });

export async function open(file: File, layer: "application" | "posix") {
  if (/\.(ya?ml|json)$/i.test(file.name))
    return startFrom(file.name, (await readAs(file, "workload")).text);
  if (file.size > MAX_LOG_BYTES) {
    throw new Error(
      `${file.name} is larger than ${bytes(MAX_LOG_BYTES)}. Convert it with \`tailrace workload from-darshan\`, and drop the YAML here.`,
    );
  }
  const { text, families, notes } = await answer(
    api.POST("/api/v1/workloads/from-darshan", {
      params: { query: { layer } },
      headers: { "Content-Type": "application/octet-stream" },
      body: file.name,
      bodySerializer: () => file,
    }),
  );
  workload.replace({ source: file.name, text, families, notes }, { unsaved: false });
}
