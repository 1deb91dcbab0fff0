import { FileUp, LoaderCircle } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useDropzone } from "react-dropzone";
import { refusalOf, useStrayFiles, type Files } from "./drops";

interface Props {
  /** What to drop, such as "a Darshan log". */
  what: string;
  multiple?: boolean;
  busy?: boolean;
  compact?: boolean;
  onFiles: (files: Files) => void;
  children?: ReactNode;
}

export function FileDrop({ what, multiple = false, busy, compact, onFiles, children }: Props) {
  const [refusal, setRefusal] = useState<string>();
  function take(files: File[]) {
    const refused = busy
      ? "That was dropped while another file was being read. Drop it again."
      : refusalOf(files, multiple);
    setRefusal(refused);
    if (!refused) onFiles(files as Files);
  }
  useStrayFiles("zone", take);
  const { getRootProps, getInputProps, isDragActive, open } = useDropzone({
    multiple,
    noClick: true,
    noKeyboard: true,
    noDragEventsBubbling: true,
    preventDropOnDocument: false,
    onDrop: (accepted, rejected) => take([...accepted, ...rejected.map(({ file }) => file)]),
  });
  return (
    <div {...getRootProps({ className: "drop" })} data-active={isDragActive} data-compact={compact}>
      <input {...getInputProps({ "aria-label": `Upload ${what}` })} />
      {busy ? <LoaderCircle className="spin" /> : <FileUp />}
      <div>
        <strong role="status">{busy ? "Reading…" : `Drop ${what}`}</strong>
        {children && <p className="muted">{children}</p>}
        {refusal && <p role="alert">{refusal}</p>}
      </div>
      <button type="button" disabled={busy} onClick={open}>
        {multiple ? "Choose files" : "Choose a file"}
      </button>
    </div>
  );
}
