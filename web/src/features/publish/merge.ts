// A three-way merge of profiles, fact by fact.
import { asList, asMapping, isMapping, isScalar, show, valueAt, type Mapping } from "@/lib/values";

export interface Clash {
  path: string;
  mine: unknown;
  theirs: unknown;
}

type Items = Map<string, unknown>;

const canonical = (value: unknown) =>
  JSON.stringify(value, (_, item: unknown) =>
    isMapping(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );

const same = (a: unknown, b: unknown) => canonical(a) === canonical(b);

/** The lists whose items stand alone. In others, such as a command's words, order is the meaning. */
const SETS = /(^|\.)(notes|facts|plugins|aliases|variables)$/;

/** A list's items by their names, if each has one of its own. */
function byName(list: unknown, path: string): Map<string, unknown> | undefined {
  const nameOf = (item: unknown) =>
    show(
      isScalar(item) && SETS.test(path)
        ? item
        : (valueAt(item, ["name"]) ??
            [valueAt(item, ["title"]), valueAt(item, ["date"])]
              .filter(Boolean)
              .map(show)
              .join(" ")),
    );
  const items = asList(list);
  const named = new Map(items.map((item) => [nameOf(item), item]));
  return named.size === items.length && !named.has("") ? named : undefined;
}

const byKey = (value: unknown) => new Map(Object.entries(asMapping(value)));

/** Its settings were measured together, so a blend of two is one that nobody measured. */
const isWhole = (holder: string) => holder === "tuned";

/** A disk has no name. It is known by its path, or else by its place among those of its kind. */
function byDisk(list: unknown, ancestor: unknown) {
  const [items, old] = [asList(list), asList(ancestor)];
  const pathOf = (disk: unknown) => valueAt(disk, ["path"]);
  const kindOf = (disk: unknown) => valueAt(disk, ["kind"]);
  const free = old.filter((disk) => !pathOf(disk) || !items.map(pathOf).includes(pathOf(disk)));
  const take = (disk: unknown) => {
    const index = free.findIndex((other) => kindOf(other) === kindOf(disk));
    return index < 0 ? undefined : free.splice(index, 1)[0];
  };
  const named = new Map<string, unknown>();
  for (const disk of items) {
    const before =
      old.find((other) => pathOf(disk) && pathOf(other) === pathOf(disk)) ?? take(disk);
    const name = before
      ? String(old.indexOf(before))
      : `${show(kindOf(disk))} ${show(pathOf(disk))}`;
    named.set(name, disk);
  }
  return named.size === items.length ? named : undefined;
}

/** Whether the keys that both have are in another order. */
const reordered = (before: string[], after: string[]) =>
  !same(
    before.filter((key) => after.includes(key)),
    after.filter((key) => before.includes(key)),
  );

/** What only the other side has stays after its neighbour. */
function ordered(ancestor: string[], leading: string[], other: string[]): string[] {
  const keys = [...leading];
  other.forEach((key, index) => {
    if (!keys.includes(key))
      keys.splice(
        index || !ancestor.length ? keys.indexOf(other[index - 1]!) + 1 || keys.length : 0,
        0,
        key,
      );
  });
  return keys;
}

/** Where both changed a fact, mine stands, unless its path is among `yielded`. */
export function merge(ancestor: unknown, mine: Mapping, theirs: Mapping, yielded: string[] = []) {
  const clashes: Clash[] = [];

  /** That of the side that changed it. In a list, two different changes are a clash. */
  function order(path: string, isList: boolean, [old, own, other]: [string[], string[], string[]]) {
    let mineLeads = reordered(old, own) || !old.length;
    if (isList && reordered(old, own) && reordered(old, other) && reordered(own, other)) {
      clashes.push({ path: `${path} (order)`, mine: own, theirs: other });
      mineLeads = !yielded.includes(`${path} (order)`);
    }
    return mineLeads ? ordered(old, own, other) : ordered(old, other, own);
  }

  function entries(path: string, isList: boolean, old: Items, own: Items, other: Items) {
    return order(path, isList, [[...old.keys()], [...own.keys()], [...other.keys()]])
      .map((key) => {
        const inner = path ? `${path}.${key}` : key;
        return [key, at(inner, old.get(key), own.get(key), other.get(key), isWhole(path))] as const;
      })
      .filter(([, value]) => value !== undefined);
  }

  function at(path: string, old: unknown, own: unknown, other: unknown, whole = false): unknown {
    if (same(own, other) || same(old, other)) return own;
    if (same(old, own)) return other;
    if (isMapping(own) && isMapping(other) && !whole)
      return Object.fromEntries(entries(path, false, byKey(old), byKey(own), byKey(other)));
    if (Array.isArray(own) && Array.isArray(other)) {
      const [a, b, c] = [old, own, other].map((list) =>
        path.endsWith("local_storage") ? byDisk(list, old) : byName(list, path),
      );
      if (a && b && c) return entries(path, true, a, b, c).map(([, value]) => value);
    }
    clashes.push({ path, mine: own, theirs: other });
    return yielded.includes(path) ? other : own;
  }

  return { merged: at("", ancestor, mine, theirs) as Mapping, clashes };
}
