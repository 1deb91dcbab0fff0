// Saved strategies with their earlier versions, deleted ones, and this browser's drafts.
import { useMutation, useQuery } from "@tanstack/react-query";
import { FolderOpen, History, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { answer, api, queryClient, type Schemas } from "@/api/client";
import { DraftList } from "@/editor/DraftList";
import { moment } from "@/lib/format";
import { IconButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Empty, Failure, Loaded } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { strategy } from "./draft";
import { at, ONE } from "./Saved";

type Summary = Schemas["StrategySummary"];

/** An earlier version is opened to be saved on top of the newest. */
async function reopen({ id, earlier }: { id: string; earlier?: number }) {
  const newest = await answer(api.GET(ONE, at(id)));
  const { name, text, includes, site, job } = earlier
    ? await answer(
        api.GET(`${ONE}/versions/{version}`, {
          params: { path: { strategy_id: id, version: earlier } },
        }),
      )
    : newest;
  const saved = { savedId: id, version: newest.version, sized: true };
  strategy.replace({ name, text, includes, site, job, ...saved }, { unsaved: false });
}

const refresh = () => queryClient.invalidateQueries({ queryKey: ["strategies"] });

const useList = (deleted: boolean) =>
  useQuery({
    queryKey: ["strategies", deleted],
    queryFn: () => answer(api.GET("/api/v1/strategies", { params: { query: { deleted } } })),
    gcTime: 0,
  });

function Choice(props: { summary: Summary; title?: string; onClick?: () => void }) {
  const { name, site, updated } = props.summary;
  return (
    <button className="choice" disabled={!props.onClick} onClick={props.onClick}>
      <strong>{props.title ?? name}</strong>
      <small>
        {site ?? "No site"} · {moment(updated)}
      </small>
    </button>
  );
}

function Versions({ id, onOpen }: { id: string; onOpen: (version: number) => void }) {
  const versions = useQuery({
    queryKey: ["strategies", id],
    queryFn: () => answer(api.GET(`${ONE}/versions`, at(id))),
    gcTime: 0,
  });
  return (
    <Loaded query={versions} what="the history">
      {(all) => (
        <ul className="choices" aria-label="Versions">
          {all.map((one) => (
            <li key={one.version}>
              <Choice
                summary={one}
                title={`Version ${one.version}: ${one.name}`}
                onClick={() => onOpen(one.version)}
              />
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

function List(props: { deleted: boolean; empty: ReactNode; row: (one: Summary) => ReactNode }) {
  return (
    <Loaded query={useList(props.deleted)} what="the saved strategies">
      {(all) =>
        all.length ? (
          <ul className="choices">
            {all.map((one) => (
              <li key={one.id}>{props.row(one)}</li>
            ))}
          </ul>
        ) : (
          props.empty
        )
      }
    </Loaded>
  );
}

export function OpenDialog({ onClose }: { onClose: () => void }) {
  const [traced, setTraced] = useState<Summary>();
  const open = useMutation({ mutationFn: reopen, onSuccess: onClose });
  const remove = useMutation({
    mutationFn: ({ id }: Summary) => api.DELETE(ONE, at(id)),
    onSuccess: refresh,
  });
  const restore = useMutation({
    mutationFn: ({ id }: Summary) => api.POST(`${ONE}/restore`, at(id)),
    onSuccess: () => (remove.reset(), refresh()),
  });
  const saved = (
    <>
      {remove.isSuccess && (
        <div className="row" role="status">
          Deleted {remove.variables.name}.
          <button className="small" onClick={() => restore.mutate(remove.variables)}>
            Undo the deletion
          </button>
        </div>
      )}
      <List
        deleted={false}
        empty={
          <Empty title="Nothing is saved yet" icon={FolderOpen}>
            <p>Save keeps a strategy on the server, with its site and job.</p>
          </Empty>
        }
        row={(one) => (
          <>
            <Choice summary={one} onClick={() => open.mutate({ id: one.id })} />
            <IconButton
              label={`History of ${one.name}`}
              icon={History}
              onClick={() => setTraced(one)}
            />
            <IconButton
              label={`Delete ${one.name}`}
              icon={Trash2}
              onClick={() => remove.mutate(one)}
            />
          </>
        )}
      />
    </>
  );
  const deleted = (
    <List
      deleted
      empty={<Empty title="Nothing has been deleted" icon={Trash2} />}
      row={(one) => (
        <>
          <Choice summary={one} />
          <button aria-label={`Restore ${one.name}`} onClick={() => restore.mutate(one)}>
            Restore
          </button>
        </>
      )}
    />
  );
  const drafts = (
    <DraftList document={strategy} titleOf={({ name }) => name || "Untitled"} onOpened={onClose} />
  );
  return (
    <Dialog
      title={traced ? `History of ${traced.name}` : "Open a strategy"}
      onClose={onClose}
      footer={traced && <button onClick={() => setTraced(undefined)}>Back</button>}
    >
      <Failure error={open.error ?? remove.error ?? restore.error} />
      {traced ? (
        <Versions id={traced.id} onOpen={(earlier) => open.mutate({ id: traced.id, earlier })} />
      ) : (
        <Tabs
          label="Kinds of strategy"
          tabs={[
            { name: "Saved", content: saved },
            { name: "Drafts", content: drafts },
            { name: "Deleted", content: deleted },
          ]}
        />
      )}
    </Dialog>
  );
}
