// Files that are dropped on the window, outside any drop zone.
import { useEffect, useEffectEvent } from "react";
import { toast } from "sonner";

export type Files = [File, ...File[]];

/** A zone that is on show comes before its page. */
const takers: Record<"zone" | "page", ((files: File[]) => void)[]> = { zone: [], page: [] };

export function useStrayFiles(level: keyof typeof takers, onFiles: (files: File[]) => void) {
  const take = useEffectEvent(onFiles);
  useEffect(() => {
    const taker = (files: File[]) => take(files);
    takers[level].push(taker);
    return () => void takers[level].splice(takers[level].indexOf(taker), 1);
  }, [level]);
}

/** Gives what is wrong with a drop as a whole, if anything. */
export function refusalOf(files: File[], multiple: boolean) {
  if (!files.length) return "What was dropped holds no file.";
  if (files.length > 1 && !multiple) return "Drop one file at a time.";
}

/** For a page that opens a file wherever it is dropped. What `open` throws is shown. */
export function usePageDrop(open: (files: Files) => Promise<unknown>, { multiple = false } = {}) {
  useStrayFiles("page", (files) => {
    const refusal = refusalOf(files, multiple);
    if (refusal) toast.error(refusal);
    else open(files as Files).catch((error: Error) => toast.error(error.message));
  });
}

export const carriesFiles = (event: DragEvent) => !!event.dataTransfer?.types.includes("Files");

function refuse([file]: File[]) {
  toast.error(
    `${file?.name ?? "The file"} was not opened, since nothing here takes a file. Compose takes ` +
      "strategies, Workloads logs and workloads, Reports reports, and Publish profiles, at its start.",
  );
}

/** The browser would leave the page for the file, or ignore it. */
export function catchStrayFiles() {
  addEventListener("dragover", (event) => carriesFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    const take = takers.zone.at(-1) ?? takers.page.at(-1) ?? refuse;
    take([...event.dataTransfer!.files]);
  });
}
