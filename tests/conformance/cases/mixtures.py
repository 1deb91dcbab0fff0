"""Settings and decompositions drawn at random, since each feature must combine with the others."""

import numpy as np
import pytest

from conformance.cases import case
from conformance.items import boxes, mapped, ramp, replicated, rows


def draw_settings(t, pick):
    direct = t.variant.name.endswith("direct")
    rearrange = {
        "method": pick("auto", "box", "subset", "none"),
        "io_ranks": pick("auto", 1, 2, 3),
        "buffer": pick("auto", "4KiB", "20KiB"),
    }
    settings = {"durable": pick(False, False, True), "async": pick("off", "thread")}
    if direct:
        settings["transport"] = pick("auto", "auto", "mpiio")
    if t.can("split") and pick(False, False, True):
        settings["files"] = pick("per_node", "per_rank", 3)
        rearrange = {"buffer": rearrange["buffer"]}
    if t.can("deflate") and pick(False, True):
        settings["compress"] = {"shuffle": pick(True, False)}
        rearrange.pop("method", None)
    if rearrange.get("method") == "none":
        del rearrange["io_ranks"]
    return settings | {"rearrange": rearrange}


def draw_variable(t, random, pick):
    """A function from a step's number to the item, and to what the file then holds."""
    shape = random.integers(1, [3000, 90, 20][rank := pick(0, 1, 2)], rank + 1)
    kind, dtype = pick("boxes", "gaps", "map", "rows", "same"), pick("f8", "f4", "i2", "i4")
    axis, ghost = random.integers(len(shape)), pick(0, 2)
    cuts = np.sort([0, *random.integers(0, shape[axis] + 1, t.ranks - 1), shape[axis]])
    starts, counts = np.zeros((t.ranks, len(shape)), int), np.tile(shape, (t.ranks, 1))
    starts[:, axis], counts[:, axis] = cuts[:-1], np.diff(cuts) // (2 if kind == "gaps" else 1)
    owners = np.repeat(random.integers(0, t.ranks + 1, shape.prod()), pick(1, 7))[: shape.prod()]
    maps = [np.flatnonzero(owners == rank)[:: pick(1, -1)] for rank in range(t.ranks)]

    def at(step, ghost=ghost):
        whole = ramp(*shape, dtype=dtype, first=step + 1)
        if kind == "same":
            return replicated(whole), whole
        if kind == "rows":
            return rows(np.array_split(whole, t.ranks)), whole
        if kind == "map":
            owned = (owners < t.ranks).reshape(shape)
            return mapped(whole, maps, fill=-5), np.where(owned, whole, -5)
        expected = np.full_like(whole, -5)
        for start, count in zip(starts, counts, strict=True):
            inside = tuple(map(slice, start, start + count))
            expected[inside] = whole[inside]
        return boxes(whole, starts, counts, ghost, fill=-5), expected

    return at


def try_mixtures(t, seeds):
    for seed in seeds:
        random = np.random.default_rng(seed)

        def pick(*choices, random=random):
            return choices[random.integers(len(choices))]

        settings, records = draw_settings(t, pick), pick(0, 3)
        records *= not t.can("no-append")
        drawn = {f"s{seed}_{n}": draw_variable(t, random, pick) for n in range(pick(1, 2, 5))}
        steps = [{name: at(step) for name, at in drawn.items()} for step in range(records or 1)]
        items = [{name: pair[0] for name, pair in step.items()} for step in steps]
        with t.session(items[0], append=records > 0, exists="replace", **settings):
            for step in items:
                t.fire(step)
        series = {name: [step[name][1] for step in steps] for name in drawn}
        t.holds({name: arrays if records else arrays[0] for name, arrays in series.items()})
        how = {"rearrange": {"method": pick("auto", "box", "subset", "none"), "buffer": "8KiB"}}
        last = {name: at(len(steps) - 1, ghost=0)[0] for name, at in drawn.items()}
        t.reads_back(last, **how | ({"record": -1} if records else {}))


@case()
def random_mixtures(t):
    try_mixtures(t, range(6))


@case(marks=[pytest.mark.large])
def many_random_mixtures(t):
    try_mixtures(t, range(6, 106))
