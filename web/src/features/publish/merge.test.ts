import { expect, test } from "vitest";
import { merge } from "./merge";

test("changes to different facts are both kept, removals too", () => {
  const ancestor = { nodes: { count: 1, cores: 2, gpus: 3 } };
  const result = merge(
    ancestor,
    { nodes: { count: 5, cores: 2 } },
    { nodes: { count: 1, cores: 6, gpus: 3 }, title: "T" },
  );
  expect(result).toEqual({ merged: { nodes: { count: 5, cores: 6 }, title: "T" }, clashes: [] });
});

test("items are matched by name, and new ones keep their place", () => {
  const [a, b, c] = [{ name: "a", osts: 1 }, { name: "b" }, { name: "c" }];
  const { merged } = merge(
    { filesystems: [a] },
    { filesystems: [b, { ...a, osts: 2 }] },
    { filesystems: [{ ...a, mdts: 3 }, c] },
  );
  expect(merged).toEqual({ filesystems: [b, { name: "a", osts: 2, mdts: 3 }, c] });
});

test("removing what the other changed is a clash, which either side can win", () => {
  const sides = [
    { all: [{ name: "a", n: 1 }] },
    { all: [] },
    { all: [{ name: "a", n: 2 }] },
  ] as const;
  expect(merge(...sides)).toEqual({
    merged: sides[1],
    clashes: [{ path: "all.a", mine: undefined, theirs: { name: "a", n: 2 } }],
  });
  expect(merge(...sides, ["all.a"]).merged).toEqual(sides[2]);
});

test("notes are joined, and the words of a command are not", () => {
  const { merged, clashes } = merge(
    {},
    { notes: ["a"], command: ["x", "y"] },
    { notes: ["b"], command: ["z"] },
  );
  expect(merged).toEqual({ notes: ["a", "b"], command: ["x", "y"] });
  expect(clashes.map(({ path }) => path)).toEqual(["command"]);
});

test("for every mix of three values, a change is either kept or reported", () => {
  const values = [undefined, 1, 2, 3];
  for (const [old, mine, theirs] of values.flatMap((a) =>
    values.flatMap((b) => values.map((c) => [a, b, c])),
  )) {
    const { merged, clashes } = merge({ x: old }, { x: mine, m: 1 }, { x: theirs, t: 1 });
    expect(clashes.length).toBe(Number(new Set([old, mine, theirs]).size === 3));
    expect(merged).toEqual({ x: mine === old ? theirs : mine, m: 1, t: 1 });
  }
});

const named = (...names: string[]) => ({ filesystems: names.map((name) => ({ name })) });

test("a move and a removal are both kept, whoever made which", () => {
  const [moved, removed] = [named("c", "a", "b"), named("a", "c")];
  const expected = { merged: named("c", "a"), clashes: [] };
  expect(merge(named("a", "b", "c"), moved, removed)).toEqual(expected);
  expect(merge(named("a", "b", "c"), removed, moved)).toEqual(expected);
});

test("two different orders are a clash", () => {
  const sides = [named("a", "b", "c"), named("b", "a", "c"), named("c", "a", "b")] as const;
  expect(merge(...sides).clashes.map(({ path }) => path)).toEqual(["filesystems (order)"]);
  expect(merge(...sides, ["filesystems (order)"]).merged).toEqual(sides[2]);
});

test("a disk's new capacity and its new path are both kept", () => {
  const disks = (ssd: object) => ({
    local_storage: [{ kind: "memory" }, { kind: "ssd", path: "/a", capacity: "1TB", ...ssd }],
  });
  expect(merge(disks({}), disks({ capacity: "2TB" }), disks({ path: "/b" }))).toEqual({
    merged: disks({ capacity: "2TB", path: "/b" }),
    clashes: [],
  });
});

test("measured settings are never blended", () => {
  const tuned = (settings: object) => ({ tuned: [{ name: "ior", settings }] });
  const { merged, clashes } = merge({}, tuned({ files: 4 }), tuned({ path: "library" }));
  expect(merged).toEqual(tuned({ files: 4 }));
  expect(clashes.map(({ path }) => path)).toEqual(["tuned.ior"]);
});
