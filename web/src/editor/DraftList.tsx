// The unsaved drafts of all tabs, open or closed.
import { FileClock, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { moment } from "@/lib/format";
import { IconButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Empty } from "@/ui/States";
import type { Document } from "./document";
import { spelled, type StoredDraft } from "./drafts";

interface Props<Draft extends { text: string }> {
  document: Document<Draft>;
  titleOf: (draft: Draft) => string;
}

/** Without the one that this tab shows, and with one of any that are alike. */
function others<Draft extends { text: string }>({ drafts, useStore }: Document<Draft>) {
  const seen = new Set([spelled(useStore.getState())]);
  return drafts.list().filter((stored) => !seen.has(spelled(stored)) && seen.add(spelled(stored)));
}

export function DraftList<Draft extends { text: string }>({
  document,
  titleOf,
  onOpened,
}: Props<Draft> & { onOpened: () => void }) {
  const { drafts } = document;
  // A discarded draft keeps its row until the list is closed, so that it can be brought back.
  const [listed, setListed] = useState(() => others(document));
  const [discarded, setDiscarded] = useState<string[]>([]);
  useEffect(
    () => (discarded.length ? undefined : drafts.watch(() => setListed(others(document)))),
    [document, drafts, discarded],
  );

  function discard(stored: StoredDraft<Draft>) {
    const content = spelled(stored);
    for (const copy of drafts.list()) if (spelled(copy) === content) drafts.discard(copy);
    setDiscarded([...discarded, stored.key]);
  }

  function restore(stored: StoredDraft<Draft>) {
    drafts.restore(stored);
    setDiscarded(discarded.filter((key) => key !== stored.key));
  }

  if (!listed.length) {
    return (
      <Empty title="There is no other draft" icon={FileClock}>
        <p>This browser keeps what you leave unsaved, in any tab.</p>
      </Empty>
    );
  }
  return (
    <ul className="choices" aria-label="Drafts">
      {listed.map((stored) => {
        const [title, gone] = [titleOf(stored.draft), discarded.includes(stored.key)];
        return (
          <li key={stored.key}>
            <button
              className="choice"
              disabled={gone}
              onClick={() => {
                document.reopen(stored);
                onOpened();
              }}
            >
              <strong>{title}</strong>
              <small>{gone ? "Discarded" : `Changed ${moment(stored.changed)}`}</small>
            </button>
            {gone ? (
              <button aria-label={`Restore ${title}`} onClick={() => restore(stored)}>
                Restore
              </button>
            ) : (
              <IconButton
                label={`Discard ${title}`}
                icon={Trash2}
                onClick={() => discard(stored)}
              />
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function DraftsButton<Draft extends { text: string }>(props: Props<Draft>) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>
        <FileClock /> Drafts
      </button>
      {open && (
        <Dialog title="Drafts in this browser" onClose={close}>
          <DraftList {...props} onOpened={close} />
        </Dialog>
      )}
    </>
  );
}
