// What the browser remembers. Servers under different prefixes of one host do not share it.
import { toast } from "sonner";
import { createJSONStorage } from "zustand/middleware";

const scoped = (name: string) => `tailrace:${location.pathname}:${name}`;
const unkept = new Set<string>();

addEventListener("beforeunload", (event) => {
  if (unkept.size) event.preventDefault();
});

function inAreas(...areas: (() => Storage)[]) {
  return {
    getItem: (name: string) =>
      areas.map((area) => area().getItem(scoped(name))).find(Boolean) ?? null,
    removeItem(name: string) {
      areas.forEach((area) => area().removeItem(scoped(name)));
      unkept.delete(name);
    },
    setItem(name: string, value: string) {
      try {
        areas.forEach((area) => area().setItem(scoped(name), value));
        unkept.delete(name);
      } catch {
        if (!unkept.size) {
          toast.error(
            "The browser has no room to keep this. Save or download it before you leave, or discard old drafts.",
          );
        }
        unkept.add(name);
      }
    },
  };
}

const [tab, browser] = [() => sessionStorage, () => localStorage];

/** Texts that all tabs share, by name. */
export const shared = {
  ...inAreas(browser),
  names: (prefix: string) =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(scoped(prefix)))
      .map((key) => key.slice(scoped("").length)),
  /** `listener` is called when another tab changes one whose name starts with `prefix`. */
  watch(prefix: string, listener: () => void) {
    const changed = ({ key }: StorageEvent) => key?.startsWith(scoped(prefix)) && listener();
    addEventListener("storage", changed);
    return () => removeEventListener("storage", changed);
  },
};

export const inTab = <T>() => createJSONStorage<T>(() => inAreas(tab));
export const inBrowser = <T>() => createJSONStorage<T>(() => shared);
/** Each tab keeps its own, and a new tab starts from the last one that changed. */
export const inTabAndBrowser = <T>() => createJSONStorage<T>(() => inAreas(tab, browser));
