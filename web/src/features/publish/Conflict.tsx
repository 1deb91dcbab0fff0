// Someone has published since the draft began. Both edits are kept, fact by fact.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { answer, api } from "@/api/client";
import { Changes, spell } from "@/features/sites";
import { Card, Table } from "@/ui/Layout";
import { Failure, Loaded, Notice } from "@/ui/States";
import {
  blankProfile,
  factsOf,
  profile,
  published,
  readProfile,
  useDraft,
  type Profile,
} from "./draft";
import { merge } from "./merge";

export const differenceOf = (before: Profile | null, after: Profile) =>
  answer(api.POST("/api/v1/profiles/difference", { body: { before, after } }));

export function Conflict({ mine, onMerged }: { mine: Profile; onMerged: () => void }) {
  const { site, base, before } = useDraft();
  const [yielded, setYielded] = useState<string[]>([]);
  const newest = useQuery({
    queryKey: ["conflict", site, base],
    gcTime: 0,
    async queryFn() {
      const now = await published(site);
      const ancestor = before ?? (await blankProfile(site));
      return { now, ancestor, difference: await differenceOf(before, now.before!) };
    },
  });
  const { merged, clashes } = merge(
    factsOf(newest.data?.ancestor ?? null),
    factsOf(mine),
    factsOf(newest.data?.now.before ?? null),
    yielded,
  );
  const combine = useMutation({
    async mutationFn() {
      // Two sound edits can make an unsound whole, which is then put right in the editor.
      const text = await readProfile({ profile: merged as Profile }).then(
        ({ yaml }) => yaml,
        () => JSON.stringify(merged, null, 2),
      );
      profile.change({ text, ...newest.data?.now });
    },
    onSuccess: onMerged,
  });
  const option = (path: string, side: "mine" | "theirs", value: unknown) => (
    <td className="lines">
      <label className="check">
        <input
          type="radio"
          name={path}
          checked={yielded.includes(path) === (side === "theirs")}
          onChange={() =>
            setYielded(
              side === "theirs" ? [...yielded, path] : yielded.filter((other) => other !== path),
            )
          }
        />
        <span className="unseen">{side}: </span>
        {value === undefined ? "removed" : spell(value)}
      </label>
    </td>
  );
  return (
    <Loaded query={newest} what="the newer revision">
      {({ now, difference }) => (
        <Card
          title={`Revision ${now.base} was published while you were editing`}
          lead="Yours is not published yet, and nothing is lost. This is what they changed."
        >
          <Changes difference={difference} />
          {clashes.length ? (
            <>
              <Notice tone="warning">You both changed these facts. Choose which to keep.</Notice>
              <Table label="Clashes" columns={["Fact", "Mine", "Theirs"]}>
                {clashes.map((clash) => (
                  <tr key={clash.path}>
                    <th scope="row" className="mono">
                      {clash.path}
                    </th>
                    {option(clash.path, "mine", clash.mine)}
                    {option(clash.path, "theirs", clash.theirs)}
                  </tr>
                ))}
              </Table>
            </>
          ) : (
            <Notice tone="good">You changed different facts, so both edits can be kept.</Notice>
          )}
          <Failure error={combine.error} />
          <div className="row end">
            <button
              className="primary"
              disabled={combine.isPending}
              onClick={() => combine.mutate()}
            >
              Combine, and review again
            </button>
          </div>
        </Card>
      )}
    </Loaded>
  );
}
