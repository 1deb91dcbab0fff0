// A YAML draft that both an editor and a form change. Its text is the only truth: a form's edits
// wait in a queue until the server has spliced them in, and the form shows them meanwhile.
import { replaceEqualDeep } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { toast } from "sonner";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { answer, api, isOutage } from "@/api/client";
import { inTabAndBrowser } from "@/lib/storage";
import { applyEdit, type Edit, type Path } from "@/lib/values";
import { createDrafts } from "./drafts";
import {
  fromVersion1,
  redone,
  stepped,
  toStore,
  undone,
  withEveryStep,
  type Change,
  type History,
  type Step,
  type Work,
} from "./history";

const ONE_STEP_MS = 1000;
// The check of a keystroke goes first, and the form follows in a pause.
const REREAD_MS = 400;
const RETRY_MS = 1500;

/** Has the server make a change. Gives the new text and its content. */
const splice = (text: string, change?: Change, includes?: Record<string, string>) =>
  answer(api.POST("/api/v1/forms/change", { body: { text, ...change, includes } }));

/** The files that a draft includes, if it has any and the change may reach into them. */
const affectedIncludes = (draft: object, { edits }: Change) =>
  "includes" in draft && edits.some(({ action }) => action === "rename")
    ? (draft.includes as Record<string, string>)
    : undefined;

const isTyping = () => document.activeElement?.matches(":read-write");

/** Keystrokes in one field that follow each other quickly are undone together. */
const kindOf = ({ edits: [edit, ...more] }: Change) =>
  edit?.action === "set" && !more.length && isTyping() ? edit.path.join("\n") : undefined;

export function createDocument<Draft extends { text: string }>(name: string, initial: Draft) {
  const useStore = create<History<Draft>>()(
    persist(
      (): History<Draft> => ({
        draft: initial,
        queue: [],
        origin: 0,
        unsaved: false,
        past: [],
        future: [],
      }),
      {
        name,
        version: 2,
        storage: inTabAndBrowser(),
        partialize: toStore,
        migrate: (stored) => fromVersion1<Draft>(stored) as ReturnType<typeof toStore<Draft>>,
      },
    ),
  );
  const get = () => useStore.getState();
  const set = (patch: Partial<History<Draft>>) => void useStore.setState(patch);
  let last = { kind: undefined as string | undefined, time: 0 };
  let timer: ReturnType<typeof setTimeout> | undefined;
  let running: Promise<void> | undefined;

  const drafts = createDrafts<Draft>(name);
  if (get().unsaved && get().draft.text) drafts.include(get());
  useStore.subscribe((now, before) => {
    if (now.draft !== before.draft || now.queue !== before.queue || now.unsaved !== before.unsaved)
      drafts.follow(now.origin === before.origin ? before : now, now);
  });

  function joins(kind?: string) {
    const quick = kind !== undefined && kind === last.kind && Date.now() - last.time < ONE_STEP_MS;
    last = { kind, time: Date.now() };
    return quick;
  }

  async function reread({ draft: { text } }: Step<Draft>) {
    const read = await splice(text).then(
      ({ value }) => ({ text, value: replaceEqualDeep(get().read?.value, value) }),
      (error: Error) => {
        if (isOutage(error)) throw error;
        return { text, value: get().read?.value, problem: error.message };
      },
    );
    // After an Undo, the step has a reading of its own.
    if (get().read?.text !== get().draft.text) set({ read });
  }

  /** Every step that waits for this change gets its outcome, so that Undo need not ask again. */
  async function send({ draft, read }: Step<Draft>, change: Change) {
    const waits = (step: Step<Draft>) => step.queue[0] === change && step.draft === draft;
    try {
      const affected = affectedIncludes(draft, change);
      const { text, value, includes } = await splice(draft.text, change, affected);
      const changed = { ...draft, text, ...(affected && { includes }) };
      const done = { text: changed.text, value: replaceEqualDeep(read?.value, value) };
      set(
        withEveryStep(get(), (step) =>
          waits(step) ? { ...step, draft: changed, queue: step.queue.slice(1), read: done } : step,
        ),
      );
    } catch (error) {
      if (isOutage(error)) throw error;
      if (!waits(get())) return;
      const without = withEveryStep(get(), (step) =>
        waits(step) ? { ...step, queue: step.queue.slice(1) } : step,
      );
      const before = without.past.at(-1);
      const idle = before?.draft === draft && !before.queue.length && !without.queue.length;
      last = { kind: undefined, time: 0 };
      set(idle ? { ...undone(without), future: [] } : without);
      toast.error(`The change was not made: ${(error as Error).message}`);
    }
  }

  async function drain() {
    for (let now = get(); now.queue.length || now.read?.text !== now.draft.text; now = get()) {
      await (now.queue[0] ? send(now, now.queue[0]) : reread(now));
      // More typing has set a timer of its own.
      if (timer && !get().queue.length) return;
    }
  }

  /** Resolves when the text holds every edit, or the server has stopped answering. */
  function settle(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    running ??= drain()
      .catch(() => settleIn(RETRY_MS))
      .finally(() => (running = undefined));
    return running;
  }

  function settleIn(milliseconds: number) {
    clearTimeout(timer);
    timer = setTimeout(() => void settle(), milliseconds);
  }

  function jump(history: History<Draft>) {
    last = { kind: undefined, time: 0 };
    set(history);
    void settle();
  }

  const begin = (work: Work<Draft>, unsaved: boolean) =>
    jump(stepped(get(), { ...work, unsaved, origin: Math.random() }, false));

  return {
    useStore,
    drafts,
    settle,
    /** For any change of this document. Those of one `kind` are keystrokes in one field. */
    change: (patch: Partial<Draft>, kind?: string) => {
      set(stepped(get(), { draft: { ...get().draft, ...patch }, unsaved: true }, joins(kind)));
      settleIn(kind ? REREAD_MS : 0);
    },
    /** For another document. It can be undone, and the present one stays among the drafts. */
    replace: (patch: Partial<Draft>, { unsaved = true } = {}) =>
      begin({ draft: { ...get().draft, ...patch }, queue: [] }, unsaved),
    /** Continues one of `drafts`. */
    reopen: ({ draft, queue }: Work<Draft>) => begin({ draft, queue }, true),
    /** `draft` is now kept elsewhere, so it leaves the drafts unless it has changed since. */
    markSaved: (draft: Draft) =>
      set(
        withEveryStep(get(), (step) => ({
          ...step,
          unsaved: step.draft === draft && !step.queue.length ? false : step.unsaved,
        })),
      ),
    /** For what holds in every step of the history, and is not to be undone. */
    amend: (amended: (draft: Draft, origin: number) => Draft) => {
      set(withEveryStep(get(), (step) => ({ ...step, draft: amended(step.draft, step.origin) })));
      settleIn(0);
    },
    edit: (edits: Edit[], unfold?: Path) => {
      const { queue } = get();
      const change = { edits, unfold };
      const joined = joins(kindOf(change));
      // The first may be on its way already.
      const kept = joined && queue.length > 1 ? queue.slice(0, -1) : queue;
      set(stepped(get(), { queue: [...kept, change], unsaved: true }, joined));
      void settle();
    },
    undo: () => jump(undone(get())),
    redo: () => jump(redone(get())),
  };
}

export type Document<Draft extends { text: string }> = ReturnType<typeof createDocument<Draft>>;

/** What a form shows: the text's content, with the edits that still wait. */
export function useContent<Draft extends { text: string }>({ useStore, settle }: Document<Draft>) {
  const value = useStore(({ read }) => read?.value);
  const problem = useStore(({ read }) => read?.problem);
  const loaded = useStore(({ read }) => read !== undefined);
  const queue = useStore((state) => state.queue);
  useEffect(() => void settle(), [settle]);
  const content = useMemo(
    () => queue.flatMap(({ edits }) => edits).reduce(applyEdit, value),
    [value, queue],
  );
  return { content, loaded, problem };
}
