"""Several boxes on a rank."""

import numpy as np
import pytest
from harness import Status

from conformance.cases import case
from conformance.cases.mixtures import draw_settings
from conformance.items import blocks, covered, ramp, scatter

WHOLE = ramp(6, 8)
# Rank 1 has none, one box is empty, and the last two rows have no owner but for a corner.
OWNED = [
    [((0, 4), (2, 4)), ((0, 0), (4, 4))],
    [],
    [((2, 4), (2, 1)), ((3, 3), (0, 2)), ((5, 7), (1, 1))],
    [((2, 5), (2, 3))],
]


@case()
def blocks_leave_their_ghost_cells_out_and_their_gaps_filled(t):
    items = {"u": blocks(WHOLE, OWNED, ghost=2, fill=-5), "v": blocks(WHOLE.astype("i2"), OWNED)}
    t.round_trip(items, {"u": covered(WHOLE, OWNED, -5), "v": covered(WHOLE, OWNED)})
    t.reads_back({"u": t.split(covered(WHOLE, OWNED, -5), 1, fill=-5)})


@case("cf")
def zeros_between_blocks_are_not_marked_as_missing(t):
    t.write({"u": blocks(WHOLE, OWNED)})

    @t.stored
    def check(stored):
        assert "_FillValue" not in stored.attributes["u"]


@case()
def blocks_are_read_by_other_ranks_in_other_boxes(t):
    random, whole = np.random.default_rng(1), ramp(9, 14, 11)
    t.write({"u": blocks(whole, scatter(random, whole.shape, t.ranks, 40), ghost=1)})
    t.holds({"u": whole})
    with t.first(3):
        twice = [
            a + b for a, b in zip(*(scatter(random, whole.shape, 3) for _ in "ab"), strict=True)
        ]
        t.reads_back({"u": blocks(whole, twice, ghost=2)})


@case()
def each_record_has_other_blocks(t):
    random = np.random.default_rng(2)
    steps = [
        (ramp(12, 10, first=100 * step), scatter(random, (12, 10), t.ranks, kept=kept))
        for step, kept in enumerate([0.5, 1, 0, 0.3])
    ]
    with t.session({"u": blocks(*steps[0], fill=-5)}, append=True):
        for step in steps:
            t.fire({"u": blocks(*step, fill=-5)})
    t.holds({"u": [covered(*step, -5) for step in steps]})
    t.reads_back({"u": blocks(*steps[3], fill=-5)}, record=3)


@case()
def a_variable_may_have_no_block_at_all(t):
    t.round_trip({"u": blocks(WHOLE, [[]] * t.ranks, fill=-5)}, {"u": np.full_like(WHOLE, -5)})


@case()
def a_block_outside_the_array_is_refused(t):
    item = blocks(WHOLE, [[], [], [((0, 0), (2, 2)), ((2, 7), (1, 2))], []])
    t.write({"u": item}, fails=Status.VALUE, match=["block 1 of rank 2", "dimension 1"])
    t.lists([])


@case()
def blocks_that_overlap_are_refused(t):
    for owned in [
        [[((0, 0), (2, 2))], [((1, 1), (2, 2))], [], []],
        [[], [((0, 0), (2, 2)), ((1, 1), (2, 2))], [], []],
    ]:
        t.write({"u": blocks(WHOLE, owned)}, fails=Status.VALUE, match="'u'")
    t.lists([])


def try_blocks(t, seeds):
    for seed in seeds:
        random = np.random.default_rng(seed)

        def pick(*choices, random=random):
            return choices[random.integers(len(choices))]

        settings, records, name = draw_settings(t, pick), pick(0, 3), f"s{seed}"
        shape = random.integers(1, [3000, 90, 24][rank := pick(0, 1, 2)], rank + 1)
        dtype, ghost, keys = pick("f8", "f4", "i2"), pick(0, 2), pick({}, {"fill": -5})
        if t.can("deflate") and pick(False, True):
            chunk = [int(random.integers(1, n + 1)) for n in shape]
            settings["compress"] = {"codec": pick("none", "deflate"), "chunk": chunk}
            settings["rearrange"].pop("method", None)
            settings.pop("files", None)
        with t.session(
            {name: blocks(ramp(*shape, dtype=dtype), [[]] * t.ranks, ghost, **keys)},
            append=records > 0,
            exists="replace",
            **settings,
        ):
            series = []
            for step in range(records or 1):
                whole = ramp(*shape, dtype=dtype, first=step + 1)
                owned = scatter(random, shape, t.ranks, pick(3, 30), pick(0.2, 0.7, 1))
                t.fire({name: blocks(whole, owned, ghost, **keys)})
                series.append(covered(whole, owned, keys.get("fill", 0)))
        t.holds({name: series if records else series[0]})
        how = {"rearrange": {"method": pick("auto", "box", "subset", "none"), "buffer": "8KiB"}}
        others = blocks(series[-1], scatter(random, shape, t.ranks, kept=0.8), pick(0, 1), **keys)
        t.reads_back({name: others}, **how | ({"record": -1} if records else {}))


@case()
def random_blocks(t):
    try_blocks(t, range(5))


@case(marks=[pytest.mark.large])
def many_random_blocks(t):
    try_blocks(t, range(5, 105))
