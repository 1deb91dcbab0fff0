import { useMutation, useQuery } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { answer, api, ApiError, bearer, queryClient, type Schemas } from "@/api/client";
import { Changes } from "@/features/sites";
import { Card, Labelled } from "@/ui/Layout";
import { Failure, Loaded } from "@/ui/States";
import { Conflict, differenceOf } from "./Conflict";
import { NO_DRAFT, profile, useDraft, useNote } from "./draft";

export function Review({
  token,
  onPublished,
}: {
  token: string;
  onPublished: (revision: Schemas["Revision"]) => void;
}) {
  const { site, text, base, before, survey } = useDraft();
  const waiting = profile.useStore(({ queue }) => queue.length > 0);
  const { note } = useNote();
  const request = { params: { path: { name: site } }, headers: bearer(token) };
  const review = useQuery({
    queryKey: ["review", text, base],
    enabled: !waiting,
    gcTime: 0,
    async queryFn() {
      const { profile: mine } = await answer(
        api.POST("/api/v1/sites/{name}/preview", { ...request, body: { yaml: text, survey } }),
      );
      return { mine, difference: await differenceOf(before, mine) };
    },
  });
  const publish = useMutation({
    mutationFn: () =>
      answer(
        api.POST("/api/v1/sites/{name}/revisions", {
          ...request,
          body: { yaml: text, survey, base_revision: base, note },
        }),
      ),
    onSuccess(revision) {
      onPublished(revision);
      profile.markSaved(profile.useStore.getState().draft);
      profile.replace(NO_DRAFT, { unsaved: false });
      useNote.setState({ note: "" });
      void queryClient.invalidateQueries({ queryKey: ["sites"] });
    },
  });
  const overtaken = publish.error instanceof ApiError && publish.error.status === 409;
  return (
    <Loaded query={review} what="the difference">
      {({ mine, difference }) =>
        overtaken ? (
          <Conflict mine={mine} onMerged={publish.reset} />
        ) : (
          <div className="review">
            <Card
              title={
                base
                  ? `Changes since revision ${base}`
                  : before
                    ? "Changes to the present profile"
                    : "A new site"
              }
            >
              <Changes difference={difference} />
            </Card>
            <Card
              title={`Revision ${base + 1}`}
              lead="Everyone on this server gets it at once. Earlier revisions stay."
            >
              <form
                className="stack"
                onSubmit={(event) => {
                  event.preventDefault();
                  publish.mutate();
                }}
              >
                <Labelled label="Note" hint="What changed, and why.">
                  <textarea
                    rows={4}
                    required
                    maxLength={10_000}
                    value={note}
                    onChange={({ target }) => useNote.setState({ note: target.value })}
                  />
                </Labelled>
                <Failure error={publish.error} />
                <button
                  className="primary"
                  disabled={publish.isPending || waiting || (base > 0 && !difference.unified)}
                >
                  <Upload /> Publish {site}
                </button>
              </form>
            </Card>
          </div>
        )
      }
    </Loaded>
  );
}
