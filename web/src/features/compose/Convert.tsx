// A PDI file has other keys than the forms know, so it is converted first.
import { useMutation } from "@tanstack/react-query";
import { toast } from "sonner";
import { answer, api } from "@/api/client";
import { asMapping } from "@/lib/values";
import { Empty, Failure } from "@/ui/States";
import { currentDraft, strategy } from "./draft";

/** As the compiler decides it, in `tr_pdi_recognize`. */
export function isPdiFile(content: unknown) {
  const top = asMapping(content);
  const uses = (...names: string[]) => names.some((name) => name in asMapping(top.plugins));
  const hinted = "pdi" in top || uses("mpi", "fti") || "output" in asMapping(top.logging);
  return uses("decl_hdf5", "decl_netcdf", "decl_sion") || (hinted && !("tailrace" in top));
}

async function convert() {
  await strategy.settle();
  const draft = currentDraft();
  const body = { text: draft.text, includes: draft.includes };
  const { text, findings } = await answer(api.POST("/api/v1/convert", { body }));
  if (text === null) {
    const errors = findings.filter(({ severity }) => severity === "error");
    throw new Error(errors.map(({ line, message }) => `Line ${line}: ${message}`).join("\n"));
  }
  if (currentDraft().text !== draft.text) throw new Error("The text changed. Convert it again.");
  strategy.change({ text, includes: {} });
  toast.success("Converted. Undo brings the PDI file back.");
}

export function Convert() {
  const converting = useMutation({ mutationFn: convert });
  return (
    <section className="pane forms" aria-label="Forms">
      <Empty title="This is a PDI file">
        <p>
          It runs as it is. To edit it with the forms, convert it to a strategy. That merges the
          files that it includes, and drops its comments.
        </p>
        <button
          className="primary"
          disabled={converting.isPending}
          onClick={() => converting.mutate()}
        >
          Convert to a strategy
        </button>
      </Empty>
      <Failure error={converting.error} />
    </section>
  );
}
