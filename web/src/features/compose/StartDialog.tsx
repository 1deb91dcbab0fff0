import { useMutation } from "@tanstack/react-query";
import { useForm } from "react-hook-form";
import { withUnixLines } from "@/lib/files";
import { Dialog } from "@/ui/Dialog";
import { FileDrop } from "@/ui/FileDrop";
import { Labelled } from "@/ui/Layout";
import { Failure } from "@/ui/States";
import { openFiles, startFrom } from "./draft";
import { EXAMPLES } from "./examples";

const NOTHING = {
  name: "Nothing",
  about: "An empty strategy, to fill in with the forms.",
  text: "tailrace: 1\n",
  values: {},
};

export function StartDialog({ onClose }: { onClose: () => void }) {
  const start: typeof startFrom = (...given) => {
    startFrom(...given);
    onClose();
  };
  const upload = useMutation({ mutationFn: openFiles, onSuccess: onClose });
  const { register, handleSubmit } = useForm<{ pasted: string }>();
  return (
    <Dialog title="Start a strategy" onClose={onClose}>
      <p className="muted">The site and the job size stay. Undo brings the present draft back.</p>
      <div className="tiles">
        {[...EXAMPLES, NOTHING].map((example) => (
          <button
            key={example.name}
            className="choice"
            onClick={() =>
              start(
                example === NOTHING ? "" : example.name,
                example.text,
                example.values,
                {},
                false,
              )
            }
          >
            <strong>{example.name}</strong>
            <small>{example.about}</small>
          </button>
        ))}
      </div>
      <FileDrop what="a strategy" multiple compact onFiles={upload.mutate}>
        With the files that it includes, if any.
      </FileDrop>
      <Failure error={upload.error} />
      <form
        className="stack"
        onSubmit={handleSubmit(({ pasted }) => start("", withUnixLines(pasted)))}
      >
        <Labelled label="Or paste one">
          <textarea className="mono" rows={4} required spellCheck={false} {...register("pasted")} />
        </Labelled>
        <div className="row end">
          <button>Use the pasted text</button>
        </div>
      </form>
    </Dialog>
  );
}
