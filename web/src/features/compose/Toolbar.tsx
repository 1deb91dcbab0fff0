import { Download, FilePlus2, FolderOpen, Link2, Save, SaveAll, Sparkles } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { UndoButtons } from "@/editor/UndoButtons";
import { IconButton } from "@/ui/Button";
import { DownloadDialog } from "./DownloadDialog";
import { strategy } from "./draft";
import { OpenDialog } from "./OpenDialog";
import { ConflictDialog, SaveAsDialog, useSave } from "./Saved";
import { ShareDialog } from "./Share";
import { StartDialog } from "./StartDialog";
import { TuneDialog } from "./TuneDialog";

export function Toolbar({ findings }: { findings: Schemas["Finding"][] }) {
  const name = strategy.useStore(({ draft }) => draft.name);
  const [dialog, setDialog] = useState<
    "start" | "open" | "save-as" | "share" | "tune" | "download"
  >();
  const save = useSave();
  const close = () => setDialog(undefined);
  return (
    <div className="toolbar">
      <input
        className="title"
        aria-label="Name of the strategy"
        placeholder="Untitled"
        value={name}
        onChange={({ target }) => strategy.change({ name: target.value }, "name")}
      />
      <div className="row">
        <button className="quiet" onClick={() => setDialog("start")}>
          <FilePlus2 /> New
        </button>
        <button className="quiet" onClick={() => setDialog("open")}>
          <FolderOpen /> Open
        </button>
        <button className="quiet" onClick={() => save.isPending || save.mutate({ asCopy: false })}>
          <Save /> Save
        </button>
        <IconButton label="Save as" icon={SaveAll} onClick={() => setDialog("save-as")} />
        <button className="quiet" onClick={() => setDialog("share")}>
          <Link2 /> Share
        </button>
        <UndoButtons document={strategy} />
      </div>
      <div className="row end">
        <button className="primary" onClick={() => setDialog("tune")}>
          <Sparkles /> Tune for this site
        </button>
        <button onClick={() => setDialog("download")}>
          <Download /> Download
        </button>
      </div>
      {dialog === "start" && <StartDialog onClose={close} />}
      {dialog === "open" && <OpenDialog onClose={close} />}
      {dialog === "save-as" && <SaveAsDialog save={save} onClose={close} />}
      {dialog === "share" && <ShareDialog onClose={close} />}
      {dialog === "tune" && <TuneDialog onClose={close} />}
      {dialog === "download" && <DownloadDialog findings={findings} onClose={close} />}
      <ConflictDialog save={save} />
    </div>
  );
}
