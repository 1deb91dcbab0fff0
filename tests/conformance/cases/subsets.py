"""`select` and `coarsen`."""

import numpy as np
import pytest
from harness import Status

from conformance.cases import case
from conformance.cases.mixtures import draw_settings
from conformance.items import blocks, covered, ramp, replicated, rows, scatter
from conformance.trial import equal

FILL = -5


def means(whole, factors):
    """Over blocks, which are smaller at the far edges. Missing values do not count."""
    sums, counts = np.where(whole == FILL, 0.0, whole), (whole != FILL).astype(float)
    for axis, factor in enumerate(factors):
        cuts = np.arange(0, whole.shape[axis], factor)
        sums, counts = np.add.reduceat(sums, cuts, axis), np.add.reduceat(counts, cuts, axis)
    return np.where(counts > 0, sums / np.maximum(counts, 1), FILL)


def close(found, expected, what):
    assert np.shape(found) == np.shape(expected), f"{what} has the shape {np.shape(found)}"
    assert np.allclose(found, expected, rtol=1e-6, atol=0), f"{what}: {found} for {expected}"


def distributions(t, whole, random):
    return {
        "box": t.split(whole, random.integers(whole.ndim), ghost=1, fill=FILL),
        "map": t.dealt(whole, fill=FILL),
        "rows": rows(np.array_split(whole, t.ranks), fill=FILL),
        "blocks": blocks(whole, scatter(random, whole.shape, t.ranks), ghost=1, fill=FILL),
        "same": replicated(whole, fill=FILL),
    }


@case()
def a_plane_is_written_and_read(t):
    whole, plane = ramp(6, 8, 5), {"start": [0, 3, 0], "size": [6, 1, 5]}
    items = distributions(t, whole, np.random.default_rng(0))
    t.write(items, write={name: {"select": plane} for name in items})
    t.holds(dict.fromkeys(items, whole[:, 3:4]))
    t.write(items, exists="replace")
    t.reads_back(
        {
            "box": t.split(whole[:, 3:4], 2),
            "map": t.dealt(whole[:, 3:4]),
            "same": replicated(whole[:, 3:4]),
        },
        read={name: {"select": plane} for name in ["box", "map", "same"]},
    )


@case()
def a_selection_is_read_back_into_its_place(t):
    whole, select = ramp(9, 8), {"select": {"start": [1, 2], "stride": [3, 2]}}
    t.write({"u": t.split(whole)}, write={"u": select})
    t.holds({"u": whole[1::3, 2::2]})
    expected = replicated(whole).blank(0)
    expected[1::3, 2::2] = whole[1::3, 2::2]
    t.reads_back({"u": t.split(expected, 1)}, read={"u": select})


@case()
def a_selection_outside_the_array_is_refused(t):
    write = {"u": {"select": {"start": [2, 7], "size": [1, 2]}}}
    t.write({"u": t.split(ramp(6, 8))}, write=write, fails=Status.VALUE, match=["'u'", "select"])
    t.lists([])


@case()
def means_leave_out_missing_values_and_gaps(t):
    whole, owned = ramp(7, 9), scatter(np.random.default_rng(3), (7, 9), t.ranks, kept=0.6)
    whole[:2, :4] = whole[5, 5] = FILL
    items = {"u": t.split(whole, fill=FILL), "v": blocks(whole, owned, fill=FILL)}
    items["n"] = t.split(ramp(7, 9, dtype="i2"), 1)
    t.write(items, write={name: {"coarsen": [2, 4]} for name in items})

    @t.stored
    def check(stored):
        close(stored.values["u"], means(whole, [2, 4]), "u")
        close(stored.values["v"], means(covered(whole, owned, FILL), [2, 4]), "v")
        close(stored.values["n"], means(ramp(7, 9), [2, 4]), "n")


@case()
def subsets_are_reduced_over_a_period(t):
    def sample(step):
        return distributions(t, ramp(6, 8) * step, np.random.default_rng(0))

    parts = [
        {"as": "{}_mean", "reduce": "mean", "select": {"start": [1, 0]}, "coarsen": [2, 3]},
        {"as": "{}_max", "reduce": "max", "select": {"stride": [2, 3]}},
    ]
    write = {n: [part | {"as": part["as"].format(n)} for part in parts] for n in sample(1)}
    with t.session(sample(1), period={"steps": 3}, write=write):
        for step in range(1, 7):
            t.fire(sample(step))

    @t.stored
    def check(stored):
        for name in write:
            expected = [means(ramp(6, 8)[1:] * step, [2, 3]) for step in (2, 5)]
            close(stored.values[f"{name}_mean"], expected, name)
            equal(stored.values[f"{name}_max"], [ramp(6, 8)[::2, ::3] * step for step in (3, 6)])


def try_subset(t, seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    shape = random.integers(1, [900, 50, 16][rank := pick(0, 1, 2)], rank + 1)
    whole = ramp(*shape, dtype=pick("f8", "f4", "i4"))
    start = random.integers(0, shape)
    size, stride = random.integers(1, shape - start + 1), random.integers(1, 4, len(shape))
    select = {"start": start.tolist(), "size": size.tolist(), "stride": stride.tolist()}
    selected = whole[tuple(map(slice, start, start + size, stride))]
    factors = random.integers(1, 6, len(shape)).tolist()
    how, expected = pick(
        ({"select": select}, selected),
        ({"coarsen": factors}, means(whole, factors)),
        ({"select": select, "coarsen": factors}, means(selected, factors)),
    )
    items = distributions(t, whole, random)
    t.write(items, write=dict.fromkeys(items, how), exists="replace", **draw_settings(t, pick))
    t.stored(lambda s: [close(s.values[name], expected, f"{name}, {seed}") for name in items])
    t.write(items, exists="replace", **draw_settings(t, pick))
    parts = distributions(t, selected, random) | {"box": t.split(selected, fill=FILL)}
    t.reads_back(parts, read={name: {"select": select} for name in parts})


@case()
def random_subsets(t):
    for seed in range(4):
        try_subset(t, seed)


@case(marks=[pytest.mark.large])
def many_random_subsets(t):
    for seed in range(4, 104):
        try_subset(t, seed)
