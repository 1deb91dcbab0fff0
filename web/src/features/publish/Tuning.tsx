import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { answer, api } from "@/api/client";
import { useContent } from "@/editor/document";
import { readAs } from "@/lib/kinds";
import { asList, show, valueAt } from "@/lib/values";
import { FileDrop } from "@/ui/FileDrop";
import { Labelled } from "@/ui/Layout";
import { Failure, Notice } from "@/ui/States";
import { profile } from "./draft";

async function attach({ file, filesystem }: { file: File; filesystem: string }) {
  const result = await readAs(file, "tuning");
  await profile.settle();
  const { text: yaml } = profile.useStore.getState().draft;
  const body = { result, yaml, filesystem: filesystem || null };
  const { text, messages } = await answer(api.POST("/api/v1/tuning/attach", { body }));
  if (profile.useStore.getState().draft.text !== yaml)
    throw new Error(`The profile changed meanwhile. Drop ${file.name} again.`);
  profile.change({ text });
  return messages.join(" ");
}

export function AttachTuning() {
  const attaching = useMutation({ mutationFn: attach });
  const [filesystem, setFilesystem] = useState("");
  const systems = asList(valueAt(useContent(profile).content, ["filesystems"]));
  return (
    <>
      {systems.length > 1 && (
        <Labelled label="File system that was measured">
          <select value={filesystem} onChange={({ target }) => setFilesystem(target.value)}>
            <option value="">as the result says</option>
            {systems.map((system, index) => (
              <option key={index}>{show(valueAt(system, ["name"]))}</option>
            ))}
          </select>
        </Labelled>
      )}
      <FileDrop
        what="a tuning result"
        compact
        busy={attaching.isPending}
        onFiles={([file]) => attaching.mutate({ file, filesystem })}
      >
        The file of <code>tailrace tune --result</code>. Its winner becomes the advice for writes of
        that size, on that file system.
      </FileDrop>
      {attaching.data && <Notice tone="good">{attaching.data}</Notice>}
      <Failure error={attaching.error} />
    </>
  );
}
