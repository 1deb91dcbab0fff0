// Text and files, in and out of the browser.
import { toast } from "sonner";
import { bytes } from "./format";

const MAX_TEXT_BYTES = 4 << 20;

export interface NamedText {
  name: string;
  text: string;
}

/** An editor counts a line's end as one character, and so must everything beside it. */
export const withUnixLines = (text: string) => text.replace(/\r\n?/g, "\n");

export async function readText(file: File): Promise<NamedText> {
  if (file.size > MAX_TEXT_BYTES) {
    throw new Error(`${file.name} is larger than ${bytes(MAX_TEXT_BYTES)}. Is it the right file?`);
  }
  const text = await file.text().catch(() => {
    throw new Error(`${file.name} cannot be read. If it is a folder, drop the files in it.`);
  });
  if (/\.darshan$/i.test(file.name)) {
    throw new Error(`${file.name} is a Darshan log. It opens on Workloads.`);
  }
  if (text.includes("\0")) {
    throw new Error(`${file.name} is not UTF-8 text. Is it the right file?`);
  }
  return { name: file.name, text: withUnixLines(text) };
}

export function download(name: string, content: BlobPart) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function copy(text: string) {
  try {
    await navigator.clipboard.writeText(text);
    toast.success("Copied");
  } catch {
    toast.error("The browser does not let this page copy. Select the text, and copy it yourself.");
  }
}
