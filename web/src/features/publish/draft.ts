import { create } from "zustand";
import { persist } from "zustand/middleware";
import { answer, api, ApiError, queryClient, type Schemas } from "@/api/client";
import { createDocument } from "@/editor/document";
import { siteQuery } from "@/features/sites";
import { inTabAndBrowser } from "@/lib/storage";
import { asMapping, editOf, withoutNulls } from "@/lib/values";

export type Profile = Schemas["Profile"];

export interface Draft {
  /** Empty while there is no draft. */
  site: string;
  text: string;
  /** The revision that publishing replaces; 0 when there is none. */
  base: number;
  /** What the site's users had at that time. */
  before: Profile | null;
  warnings: string[];
  /** The draft as `lfs` or a probe left it, so that later edits are not credited to them. */
  survey?: Profile;
}

export const NO_DRAFT: Draft = {
  site: "",
  text: "",
  base: 0,
  before: null,
  warnings: [],
  survey: undefined,
};

export const profile = createDocument<Draft>("profile", NO_DRAFT);
export const useDraft = () => profile.useStore(({ draft }) => draft);
export const useNote = create(
  persist(() => ({ note: "" }), { name: "note", storage: inTabAndBrowser() }),
);

export const readProfile = (body: Schemas["ProfileInput"]) =>
  answer(api.POST("/api/v1/profiles/read", { body }));

export const readRevision = (name: string, number: number) =>
  answer(
    api.GET("/api/v1/sites/{name}/revisions/{number}", { params: { path: { name, number } } }),
  );

export function orAbsent(error: unknown): null {
  if (error instanceof ApiError && error.status === 404) return null;
  throw error;
}

/** What the site's users get now, and its revision on this server. */
export async function published(name: string): Promise<Pick<Draft, "base" | "before">> {
  const view = await queryClient.fetchQuery({ ...siteQuery(name), staleTime: 0 }).catch(orAbsent);
  const claimed = view?.profile.revision;
  // A pulled or local profile may carry the number of another server's revision.
  const here = claimed && (await readRevision(name, claimed).catch(orAbsent));
  return { base: here ? claimed : 0, before: view?.profile ?? null };
}

/** Whatever its source calls it, the draft is of the token's site. */
export async function start(
  site: string,
  yaml: string,
  from: Pick<Draft, "base" | "before">,
  survey?: Schemas["ProfileView"],
) {
  const edits = [editOf(["name"], site), editOf(["revision"], undefined)];
  const { text } = await answer(api.POST("/api/v1/edit", { body: { text: yaml, edits } }));
  const found = { warnings: survey?.warnings ?? [], survey: survey?.profile };
  profile.replace({ site, text, ...from, ...found }, { unsaved: !!survey });
}

/** With the revision that it started from, so that it cannot later undo a newer one unnoticed. */
export async function textToKeep() {
  await profile.settle();
  const { text, base } = profile.useStore.getState().draft;
  const body = { text, edits: [editOf(["revision"], base)] };
  return answer(api.POST("/api/v1/edit", { body })).then(
    (edited) => edited.text,
    () => `${text.trimEnd()}\nrevision: ${base}\n`,
  );
}

/** What a merge works on. */
export const factsOf = (whole: Profile | null) =>
  asMapping(withoutNulls({ ...whole, revision: null }));

export const blankProfile = async (name: string) =>
  (await readProfile({ profile: { tailrace_profile: 1, name } })).profile;
