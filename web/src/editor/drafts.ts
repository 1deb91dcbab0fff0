// Unsaved drafts, each under a name of its own in the browser, so that no tab overwrites another's.
import { shared } from "@/lib/storage";
import type { Step, Work } from "./history";

export interface StoredDraft<Draft> extends Work<Draft> {
  key: string;
  /** In milliseconds since 1970. */
  changed: number;
  /** The tab that has it open, if any. No other writes to it. */
  tab: string | null;
}

// randomUUID needs HTTPS, which a server on a login node does not have.
const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36);
const THIS_TAB = randomId();

export const spelled = <Draft>({ draft, queue }: Work<Draft>) => JSON.stringify([draft, queue]);

export function createDrafts<Draft>(name: string) {
  const prefix = `draft:${name}:`;
  /** Of the documents in this tab's history, by origin. */
  const keys = new Map<number, string>();

  const get = (key: string) =>
    JSON.parse(shared.getItem(key) ?? "null") as StoredDraft<Draft> | null;
  const put = (stored: StoredDraft<Draft>) => shared.setItem(stored.key, JSON.stringify(stored));
  const all = () => shared.names(prefix).flatMap((key) => get(key) ?? []);

  addEventListener("pagehide", () => {
    for (const stored of all()) if (stored.tab === THIS_TAB) put({ ...stored, tab: null });
    keys.clear();
  });

  /** A draft is continued in place only if no other tab has it open, and none has changed it. */
  function continued(work: Work<Draft>) {
    const content = spelled(work);
    const found = all().find(
      (stored) => [null, THIS_TAB].includes(stored.tab) && spelled(stored) === content,
    );
    for (const [origin, key] of keys) if (key === found?.key) keys.delete(origin);
    return found?.key;
  }

  return {
    /** The last changed first. */
    list: () => all().sort((a, b) => b.changed - a.changed),
    watch: (listener: () => void) => shared.watch(prefix, listener),
    discard: ({ key }: StoredDraft<Draft>) => shared.removeItem(key),
    restore: put,
    /** Follows a document from one step to the next. */
    follow(before: Work<Draft>, { draft, queue, origin, unsaved }: Step<Draft>) {
      const key = keys.get(origin) ?? continued(before) ?? prefix + randomId();
      keys.set(origin, key);
      if (unsaved) put({ key, changed: Date.now(), tab: THIS_TAB, draft, queue });
      else shared.removeItem(key);
    },
    /** Stores what a tab starts from, unless it is stored already. */
    include({ draft, queue }: Work<Draft>) {
      const content = spelled({ draft, queue });
      if (all().some((stored) => spelled(stored) === content)) return;
      put({ key: prefix + randomId(), changed: Date.now(), tab: null, draft, queue });
    },
  };
}
