// A draft as a part of an address. It follows the #, so no server or proxy receives it.
import { strFromU8, strToU8, unzlibSync, zlibSync } from "fflate";
import { asMapping, isMapping } from "@/lib/values";
import type { Draft } from "./draft";

export type Shared = Omit<Draft, "savedId" | "version" | "sized">;

const VERSION = "1";
const MAX_BYTES = 6 << 20;

export function encode({ name, text, includes, site, job }: Shared): string {
  const packed = zlibSync(strToU8(JSON.stringify({ name, text, includes, site, job })));
  return `${VERSION}.${btoa(strFromU8(packed, true)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

const isText = (value: unknown) => typeof value === "string";
const areTexts = (value: unknown) => isMapping(value) && Object.values(value).every(isText);

function isShared(value: unknown): value is Shared {
  const { name, text, includes, site, job } = asMapping(value);
  const { values = {}, ...settings } = asMapping(job);
  return (
    isText(name) &&
    isText(text) &&
    areTexts(includes) &&
    (site === null || isText(site)) &&
    isMapping(job) &&
    areTexts(values) &&
    Object.values(settings).every((setting) => setting === null || typeof setting !== "object")
  );
}

/** Null when the link is damaged, or of a later version. */
export function decode(code: string): Shared | null {
  const [version, body = ""] = code.split(".");
  try {
    const packed = strToU8(atob(body.replaceAll("-", "+").replaceAll("_", "/")), true);
    const shared: unknown = JSON.parse(
      strFromU8(unzlibSync(packed, { out: new Uint8Array(MAX_BYTES) })),
    );
    return version === VERSION && isShared(shared) ? shared : null;
  } catch {
    return null;
  }
}
