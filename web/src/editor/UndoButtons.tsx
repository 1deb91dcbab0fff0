import { Redo2, Undo2 } from "lucide-react";
import { IconButton } from "@/ui/Button";
import type { Document } from "./document";

export function UndoButtons<Draft extends { text: string }>({
  document,
}: {
  document: Document<Draft>;
}) {
  const { useStore, undo, redo } = document;
  const canUndo = useStore(({ past }) => past.length > 0);
  const canRedo = useStore(({ future }) => future.length > 0);
  return (
    <>
      <IconButton label="Undo" icon={Undo2} disabled={!canUndo} onClick={undo} data-repeats />
      <IconButton label="Redo" icon={Redo2} disabled={!canRedo} onClick={redo} data-repeats />
    </>
  );
}
