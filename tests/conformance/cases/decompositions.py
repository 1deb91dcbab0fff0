"""Boxes, rows and index maps, through every rearranger."""

import numpy as np
from harness import Status

from conformance.cases import case
from conformance.items import boxes, local, mapped, ramp, replicated, rows
from conformance.trial import equal

METHODS = ["box", "subset", "none"]


@case()
def ranks_without_data(t):
    for counts, variables in ([5, 0, 3, 0], 80), ([0, 0, 2, 6], 2):
        wholes = {f"v{i}": ramp(8, first=i) for i in range(variables)}
        starts, sizes = np.c_[np.cumsum(counts) - counts], np.c_[counts]
        t.round_trip({name: boxes(w, starts, sizes) for name, w in wholes.items()}, wholes)


@case()
def no_rank_has_data(t):
    none = rows([ramp(0, 3)] * 4)
    t.write({"none": none, "u": t.split(ramp(4))})
    t.holds({"none": ramp(0, 3), "u": ramp(4)})
    t.reads_back({"none": none})
    t.reads_back({"shape": replicated([0, 3])}, read={"shape": {"size_of": "none"}})


@case("empty")
def empty_records(t):
    for _ in range(2):
        t.write({"none": rows([ramp(0, 3)] * 4), "u": t.split(ramp(4))}, append=True)
    t.holds({"none": ramp(2, 0, 3), "u": [ramp(4)] * 2})


@case()
def concatenate_and_per_rank(t):
    items = {
        "particles": rows(np.split(ramp(8, 3), [2, 2, 7])),
        "each": local(lambda rank: [rank, -rank], "i4", **{"global": "per_rank"}),
    }
    t.round_trip(items, {"particles": ramp(8, 3), "each": [[r, -r] for r in range(4)]})


@case()
def holes_hold_the_fill_value_in_every_record(t):
    whole = ramp(3, 4, dtype="f4")
    maps = [[1, 0, 2], [0, 0], [12, 3, 0, 9], [11, 10, 4]]
    expected = np.where((whole > 4) & (whole < 9), -99, whole)
    default = np.where(expected < 0, np.float32(9.969209968386869e36), whole)
    items = {"u": mapped(whole, maps, 1, fill=-99), "d": mapped(whole, maps, 1)}
    for method in METHODS:
        with t.session(items, append=True, exists="replace", rearrange={"method": method}):
            for _ in range(3):
                t.fire(items)
        t.holds({"u": [expected] * 3, "d": [default] * 3})
        t.reads_back(items, record=1, rearrange={"method": method})
    t.stored(lambda stored: equal(np.ravel(stored.attributes["u"]["_FillValue"]), [-99]))


@case("not adios2")
def what_is_not_written_reads_as_zero(t):
    """ROMIO's data sieving writes whole ranges, with 0xFF where they pass the file's end."""
    whole, starts = ramp(300, 40), [[20 * rank, 10 * rank] for rank in range(4)]
    item, expected = boxes(whole, starts, [[30, 3]] * 4), np.zeros_like(whole)
    for y, x in starts:
        expected[y : y + 30, x : x + 3] = whole[y : y + 30, x : x + 3]
    placed, sieving = np.zeros((900, 30)), {"romio_ds_write": "enable"}
    placed[5:8, 1:3] = ramp(3, 2)
    write = {"u": {}, "v": {}, "w": {"into": {"shape": [900, 30], "start": [5, 1]}}}
    for method in METHODS:
        items = {"u": item, "v": item, "w": replicated(ramp(3, 2))}
        t.write(items, write=write, rearrange={"method": method}, hints=sieving)
        t.holds({"u": expected, "v": expected, "w": placed})
    if t.can("update"):
        t.write(items, write={"w": write["w"] | {"as": "later"}}, exists="update", hints=sieving)
        t.holds({"u": expected, "v": expected, "w": placed, "later": placed})


@case()
def readers_may_overlap(t):
    whole = ramp(40, 300)
    t.write({"u": t.split(whole)})
    starts, counts = [[0, 0], [3, 20], [3, 20], [10, 0]], [[30, 200], [5, 280], [9, 9], [30, 300]]
    for method in METHODS:
        t.reads_back({"u": boxes(whole, starts, counts)}, rearrange={"method": method})


@case()
def unsorted_maps(t):
    item = mapped(ramp(8), [[7, 2, 5, 0], [6], [], [4, 1, 3]])
    for method in METHODS:
        t.round_trip({"u": item}, {"u": ramp(8)}, rearrange={"method": method})
        t.reports("rearrange", "method", method)
    large = ramp(1000, 1000, dtype="i4")
    t.round_trip({"u": mapped(large, np.arange(large.size)[::-1].reshape(4, -1))}, {"u": large})


@case()
def every_count_of_io_ranks(t):
    wholes = {"a": ramp(13), "b": ramp(3), "c": ramp(3, 7)}
    items = {"a": t.dealt(wholes["a"]), "b": t.dealt(wholes["b"]), "c": t.split(wholes["c"], 1)}
    for method in METHODS[:2]:
        for count in range(1, 5):
            t.round_trip(items, wholes, rearrange={"method": method, "io_ranks": count})
            t.reports("rearrange", "io_ranks", count)


@case()
def a_stride_must_fit(t):
    rearrange = {"io_ranks": 2, "stride": 3}
    t.round_trip({"u": t.split(ramp(9))}, {"u": ramp(9)}, rearrange=rearrange)
    with t.first(3):
        t.refused({"u": t.split(ramp(9))}, "(2 - 1) * 3 = 3", Status.VALUE, rearrange=rearrange)


@case("not mesh")
def variables_that_share_a_map_or_a_box_share_a_plan_that_is_kept(t):
    wholes = {f"v{i}": ramp(6, 8, dtype=["f4", "f8"][i % 2], first=i) for i in range(12)}
    items = {n: t.split(w, 1) if int(n[1:]) < 6 else t.dealt(w) for n, w in wholes.items()}
    with t.session(items):
        for _ in range(3):
            t.fire(items)
    t.reports("rearrange", "plans_built", 2)
    t.holds(wholes)


@case()
def random_maps_in_many_rounds(t):
    random = np.random.default_rng(2024)
    for method in METHODS:
        whole = ramp(*random.integers(12, 24, 3), dtype="f4")
        runs = np.split(np.arange(whole.size), np.sort(random.choice(whole.size, 60, False)))
        owners = random.integers(0, 5, len(runs))  # Nobody has rank 4's.
        order = random.permutation(len(runs))
        maps = [np.concatenate([runs[i] for i in order if owners[i] == r]) for r in range(4)]
        expected = np.where(np.isin(whole - 1, np.concatenate(maps)), whole, -1)
        item = mapped(whole, maps, fill=-1)
        t.round_trip(
            {"u": item, "v": item, "w": t.split(whole, 2)},
            {"u": expected, "v": expected, "w": whole},
            rearrange={"method": method, "buffer": "4KiB", "max_pending": 2},
        )


@case()
def large_pieces_on_each_axis(t):
    whole = ramp(3, 1100, 700)  # Each rank's share is above 4 MiB.
    t.write({"u": t.split(whole, 1)}, rearrange={"method": "none"})
    t.reads_back({"u": t.split(whole, 2)})


@case()
def a_repeated_index_is_refused_on_writing_and_fine_on_reading(t):
    whole, maps = ramp(60), np.arange(60).reshape(4, 15)
    for replaced, owners in (23, "rank 1"), (47, "ranks 1 and 3"):
        wrong = mapped(whole, np.where(maps == replaced, 22, maps))
        t.write({"u": wrong}, Status.VALUE, ["index 22", owners])
    t.write({"u": mapped(whole, maps + 1)}, Status.VALUE, ["index 60", "rank 3"])
    t.lists([])
    t.write({"u": mapped(whole, maps)})
    t.reads_back({"u": mapped(whole, [[22, 59, 22, rank] for rank in range(4)])})


@case()
def a_box_outside_the_array_is_refused(t):
    item = boxes(ramp(10), np.c_[[0, 3, 6, 8]], np.c_[[3, 3, 2, 4]])
    t.write({"u": item}, Status.VALUE, ["rank 3", "10"])
    t.lists([])


@case()
def ranks_that_disagree_are_refused(t):
    items = {"u": t.split(ramp(8)), "own": local(lambda rank: rank, "i4")}
    for stream in [
        {"write": ["own"]},
        {"write": {"u": {"as": "u_${own}"}}},
        {"write": {"u": {"attributes": {"origin": "$own"}}}},
        {"write": ["u"], "file": f"{t.directory}/${{own}}{t.variant.suffix}"},
    ]:
        t.write(items, Status.VALUE, "rank", **stream)
    t.lists([])
