// The steps that Undo and Redo move between.
import type { Edit, Path } from "@/lib/values";

const UNDO_STEPS = 200;
const KEPT_UNDO_CHARACTERS = 300_000;

export interface Change {
  edits: Edit[];
  unfold?: Path;
}

/** All that a user has put into a document. */
export interface Work<Draft> {
  draft: Draft;
  /** The forms' changes that the server has not spliced into the text yet. */
  queue: Change[];
}

export interface Step<Draft> extends Work<Draft> {
  /** Tells documents apart, since Undo may step back into the one that was open before. */
  origin: number;
  /** It holds work that exists nowhere else. */
  unsaved: boolean;
  /** The last content that could be read, and what is wrong with `text`, if it could not. */
  read?: { text: string; value: unknown; problem?: string };
}

export interface History<Draft> extends Step<Draft> {
  past: Step<Draft>[];
  future: Step<Draft>[];
}

const stepOf = <Draft>({ draft, queue, origin, unsaved, read }: Step<Draft>): Step<Draft> => ({
  draft,
  queue,
  origin,
  unsaved,
  read,
});

/** With `joins`, one Undo takes back this step and the one before it. */
export const stepped = <Draft>(
  now: History<Draft>,
  next: Partial<Step<Draft>>,
  joins: boolean,
): History<Draft> => ({
  ...now,
  ...next,
  past: joins ? now.past : [...now.past, stepOf(now)].slice(-UNDO_STEPS),
  future: [],
});

// A step that was never read shows the present content until it is.
const arriving = <Draft>(step: Step<Draft>, now: Step<Draft>) => ({
  ...step,
  read: step.read ?? now.read,
});

export function undone<Draft>(now: History<Draft>): History<Draft> {
  const step = now.past.at(-1);
  if (!step) return now;
  return {
    ...arriving(step, now),
    past: now.past.slice(0, -1),
    future: [stepOf(now), ...now.future],
  };
}

export function redone<Draft>(now: History<Draft>): History<Draft> {
  const [step, ...future] = now.future;
  return step ? { ...arriving(step, now), past: [...now.past, stepOf(now)], future } : now;
}

export const withEveryStep = <Draft>(
  now: History<Draft>,
  changed: (step: Step<Draft>) => Step<Draft>,
): History<Draft> => ({
  ...changed(stepOf(now)),
  past: now.past.map(changed),
  future: now.future.map(changed),
});

/** The present step and the newest before it, as many as the browser's storage can spare. */
export function toStore<Draft extends { text: string }>(now: History<Draft>) {
  const unread = (step: Step<Draft>) => ({ ...stepOf(step), read: undefined });
  let characters = 0;
  const tooOld = now.past.findLastIndex(
    ({ draft }) => (characters += draft.text.length + 5000) > KEPT_UNDO_CHARACTERS,
  );
  return { ...unread(now), past: now.past.slice(tooOld + 1).map(unread) };
}

/** Version 1 stored bare drafts as its steps, and only a strategy's had an origin. */
export function fromVersion1<Draft>(stored: unknown) {
  const { draft, queue, past } = stored as Work<Draft> & { past: Draft[] };
  const step = (bare: Draft): Step<Draft> => {
    const { origin = 0, ...rest } = bare as Draft & { origin?: number };
    return { draft: rest as Draft, queue: [], origin, unsaved: true };
  };
  return { ...step(draft), queue, past: past.map(step) };
}
