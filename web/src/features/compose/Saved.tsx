// Saving to the server's store.
import { useMutation } from "@tanstack/react-query";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { answer, api, ApiError } from "@/api/client";
import { Dialog } from "@/ui/Dialog";
import { Labelled } from "@/ui/Layout";
import { Failure } from "@/ui/States";
import { currentDraft, requestOf, strategy } from "./draft";

export const ONE = "/api/v1/strategies/{strategy_id}";
export const at = (id: string) => ({ params: { path: { strategy_id: id } } });
const isConflict = (error: unknown) =>
  error instanceof ApiError && [404, 409].includes(error.status);

async function save({ asCopy }: { asCopy: boolean }) {
  await strategy.settle();
  const { draft, origin, queue } = strategy.useStore.getState();
  if (queue.length) throw new Error("The server does not answer.");
  const body = { ...requestOf(draft), name: draft.name.trim() || "Untitled" };
  const id = asCopy ? null : draft.savedId;
  const saved = await answer(
    id
      ? api.PUT(ONE, { ...at(id), body: { ...body, base_version: draft.version ?? 1 } })
      : api.POST("/api/v1/strategies", { body }),
  );
  strategy.markSaved(draft);
  // Undo within this strategy leads to texts that its owner knowingly saves over this version.
  strategy.amend((step, stepOrigin) =>
    stepOrigin === origin ? { ...step, savedId: saved.id, version: saved.version } : step,
  );
  toast.success(`Saved ${saved.name}`);
}

export const useSave = () =>
  useMutation({
    mutationFn: save,
    onError: (error) => isConflict(error) || toast.error(`Not saved: ${error.message}`),
  });

type Saving = ReturnType<typeof useSave>;

export function ConflictDialog({ save: saving }: { save: Saving }) {
  return (
    isConflict(saving.error) && (
      <Dialog
        title="Not saved"
        onClose={saving.reset}
        footer={
          <button className="primary" onClick={() => saving.mutate({ asCopy: true })}>
            Save mine as a copy
          </button>
        }
      >
        <Failure error={saving.error} />
      </Dialog>
    )
  );
}

export function SaveAsDialog({ save: saving, onClose }: { save: Saving; onClose: () => void }) {
  const { register, handleSubmit } = useForm({ defaultValues: { name: currentDraft().name } });
  const submit = handleSubmit(({ name }) => {
    strategy.replace({ name, savedId: null });
    saving.mutate({ asCopy: true });
    onClose();
  });
  return (
    <Dialog title="Save as a new strategy" onClose={onClose}>
      <form className="inline-form" onSubmit={submit}>
        <Labelled label="New name">
          <input required autoComplete="off" {...register("name")} />
        </Labelled>
        <button className="primary">Save the copy</button>
      </form>
    </Dialog>
  );
}
