import { toast } from "sonner";

const OFFER_MS = 20_000;

/** Says what was done, and offers to take it back. For what no document's history covers. */
export const offerUndo = (done: string, undo: () => void) =>
  void toast(done, { duration: OFFER_MS, action: { label: "Undo", onClick: undo } });
