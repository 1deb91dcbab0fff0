"""Meshes, as VTK reads them."""

import h5py
import numpy as np
from harness import Status

from conformance.cases import case
from conformance.items import blocks, covered, ramp, replicated, rows, scatter
from conformance.readers import vtk
from conformance.trial import equal

VERTEX, TRIANGLE, QUAD = 1, 5, 9
WAYS = [{}, {"compress": "deflate"}, {"async": "thread"}]


def shows(t, check):
    """`check` gets the steps that VTK finds."""
    path = t.copy()
    t.then(lambda: check(vtk(path)))


def series(t, steps, mesh, **stream):
    """Each of `steps` has its items, and gets its number as the key."""
    steps = {n: items | {"step": replicated(n, "i4")} for n, items in steps.items()}
    stream = {"append": {"key": "step"}} | stream
    stream["write"] = dict.fromkeys(next(iter(steps.values()))) | stream.get("write", {})
    with t.session(next(iter(steps.values())), mesh=mesh, **stream):
        for items in steps.values():
            t.fire(items)


def stored_rows(t, expected):
    path = t.copy()

    @t.then
    def check():
        with h5py.File(path) as file:
            equal([len(file["VTKHDF"][name]) for name in expected], list(expected.values()))


@case("mesh")
def an_image_has_point_cell_and_field_data(t):
    items = {
        "u": t.split(ramp(3, 4, 5), 1, ghost=1, dimensions=["z", "y", "x"]),
        "velocity": t.dealt(ramp(3, 4, 5, 3, dtype="f4")),
        "material": t.split(ramp(2, 3, 4, dtype="i2"), 2),
        "energy": replicated(2.5),
    }
    mesh = {"kind": "image", "origin": [1, 2, 3], "spacing": [0.5, 2, 4]}
    t.write(items, mesh=mesh, write=dict.fromkeys(items) | {"material": {"association": "cell"}})

    def check(steps):
        (image,) = steps
        equal(image["bounds"], [1, 3, 2, 8, 3, 11])
        equal(image["point"]["u"], ramp(60))
        equal(image["point"]["velocity"], ramp(60, 3))
        equal(image["cell"]["material"], ramp(24))
        equal(image["field"]["energy"], [2.5])

    shows(t, check)
    t.reads_back({name: items[name] for name in ["velocity", "material", "energy"]})


@case("mesh")
def a_plane_and_a_coarse_image_keep_their_place(t):
    items, mesh = {"u": t.split(ramp(4, 6, 8), 1)}, {"kind": "image", "spacing": 0.5}
    select = {"start": [0, 3, 2], "size": [4, 1, 6], "stride": [1, 1, 2]}
    t.write(items, mesh=mesh, write={"u": {"select": select}})

    def check_plane(steps):
        equal(steps[0]["bounds"], [1, 3, 1.5, 1.5, 0, 1.5])
        equal(steps[0]["point"]["u"], ramp(4, 6, 8)[:, 3, 2::2].ravel())

    shows(t, check_plane)
    t.reads_back({"u": t.split(ramp(4, 6, 8)[:, 3:4, 2::2])})
    coarse = {"u": {"coarsen": [2, 2, 4], "association": "cell"}}
    t.write(items, mesh=mesh, write=coarse, exists="replace")

    def check_coarse(steps):
        equal(steps[0]["bounds"], [0, 4, 0, 3, 0, 2])
        equal(steps[0]["cell"]["u"], ramp(2, 2, 3, 2, 2, 4).mean((1, 3, 5)).ravel())

    shows(t, check_coarse)


@case("mesh")
def an_image_is_a_time_series_that_a_restart_continues(t):
    def steps(numbers, run):
        depth = t.dealt(ramp(4, 5, first=7))
        return {n: {"u": t.split(ramp(4, 5) * n + run), "depth": depth} for n in numbers}

    def check(steps):
        equal([step["time"] for step in steps], [1, 2, 3, 4])
        for n, step in enumerate(steps, 1):
            equal(step["point"]["u"], ramp(20) * n + 0.5 * (n >= 3))
            equal(step["point"]["depth"], ramp(20, first=7))
            equal(step["field"]["step"], [n])

    once = {"depth": {"once": True}}
    for way in WAYS:
        t.shell(f"rm -f {t.file.name}")
        series(t, steps(range(1, 6), 0), "image", write=once, **way)
        series(t, steps(range(3, 5), 0.5), "image", write=once, **way)
        shows(t, check)
        stored_rows(t, {"PointData/depth": 1})
        t.reads_back(steps([3], 0.5)[3], read={"u": None} | once, record=2)


@case("mesh")
def a_series_of_one_step_opens_also_after_a_restart(t):
    """VTK does not take it for a series, and reads from the start of each dataset."""
    swarms = {n: swarm(t, 10 * n, n) for n in (1, 2, 3)}
    images = {n: {"mass": t.split(ramp(2, 5, first=n))} for n in swarms}
    for mesh, steps in [({"kind": "particles", "points": "position"}, swarms), ("image", images)]:
        t.shell(f"rm -f {t.file.name}")
        series(t, {1: steps[1]}, mesh)
        shows(t, lambda found: equal([step["point"]["mass"] for step in found], [ramp(10)]))
        series(t, {2: steps[2], 3: steps[3]}, mesh)
        series(t, {0: steps[2], 1: steps[3]}, mesh)
        series(t, {0: steps[1]}, mesh)
        shows(t, lambda found: equal([step["point"]["mass"] for step in found], [ramp(10)]))


@case("mesh")
def a_mesh_is_reduced_over_a_period(t):
    t.top = {"clock": {"now": "$t", "units": "hours since 2000-01-01", "step": 6}}
    steps = [{"t": replicated(6.0 * n), "u": t.split(ramp(4, 5) * n)} for n in range(1, 9)]
    with t.session(steps[0], mesh="image", period="1 day", write={"u": {"reduce": "mean"}}):
        for items in steps:
            t.fire(items)

    def check(steps):
        equal([step["time"] for step in steps], [12, 36])
        equal([step["point"]["u"] for step in steps], [ramp(20) * 2.5, ramp(20) * 6.5])
        equal(list(steps[0]["point"]), ["u"])

    shows(t, check)


@case("mesh")
def a_step_on_another_grid_is_refused(t):
    step = {"u": t.split(ramp(4, 5))}
    t.write(step, mesh="image", append=True)
    moved = {"kind": "image", "origin": 1}
    t.write(step, mesh=moved, append=True, fails=Status.VALUE, match="Origin")
    shows(t, lambda steps: equal([step["bounds"] for step in steps], [[0, 4, 0, 3, 0, 0]]))


def swarm(t, count, first=1):
    position, mass = ramp(count, 3, first=first), ramp(count, dtype="f4", first=first)
    cuts = [count // 5, count // 5, count // 2]
    return {"position": rows(np.split(position, cuts)), "mass": rows(np.split(mass, cuts))}


@case("mesh")
def the_number_of_particles_changes(t):
    counts = {1: 10, 2: 0, 3: 9000, 4: 7, 5: 7}
    mesh = {"kind": "particles", "points": "position"}

    def check(steps):
        for step, (n, count) in zip(steps, counts.items(), strict=True):
            equal(np.reshape(step["points"], (-1, 3)), ramp(count, 3, first=n))
            equal(step["point"].get("mass", []), ramp(count, first=n))
            equal(step["cells"], [[VERTEX, i] for i in range(count)])

    for way in WAYS:
        t.shell(f"rm -f {t.file.name}")
        series(t, {n: swarm(t, 50 * n) for n in (1, 2, 3)}, mesh, **way)
        series(t, {n: swarm(t, counts[n], n) for n in (1, 2)}, mesh, **way)
        series(t, {n: swarm(t, counts[n], n) for n in (3, 4, 5)}, mesh, **way)
        shows(t, check)
        t.reads_back(swarm(t, 9000, 3), read={"position": {"as": "Points"}, "mass": None}, record=2)


@case("mesh")
def particles_have_an_array_for_each_axis(t):
    items = {name: rows(np.array_split(ramp(9, first=n), t.ranks)) for n, name in enumerate("xy")}
    t.write(items, mesh={"kind": "particles", "points": ["x", "y"]})
    shows(t, lambda steps: equal(steps[0]["points"], [[i, i + 1, 0] for i in range(9)]))


@case("mesh")
def a_step_that_lacks_an_array_of_particles_is_refused(t):
    mesh, items = {"kind": "particles", "points": "position"}, swarm(t, 10)
    t.write(items, mesh=mesh, append=True)
    for other in [{"position": items["position"]}, items | {"charge": items["mass"]}]:
        t.write(other, mesh=mesh, append=True, fails=Status.VALUE, match="same arrays")
    shows(t, lambda steps: equal([step["point"]["mass"] for step in steps], [ramp(10)]))


def strips(sizes, step=0, shift=0):
    """Each rank has a row of so many squares, of which the odd ones are cut into two triangles."""
    pieces = []
    for rank, size in enumerate(sizes):
        points = [[i + shift, 2 * rank + j] for i in range(size + 1 if size else 0) for j in (0, 1)]
        cells = []
        for a in range(0, 2 * size, 2):
            halves = [[TRIANGLE, a, a + 2, a + 3], [TRIANGLE, a, a + 3, a + 1]]
            cells += halves if a % 4 else [[QUAD, a, a + 2, a + 3, a + 1]]
        pieces.append(
            {
                "xy": np.reshape(points, (-1, 2)).astype("f4"),
                "corners": np.array([p + 1 for cell in cells for p in cell[1:]], "i4"),
                "ends": np.cumsum([1] + [len(cell) - 1 for cell in cells]),
                "shapes": np.array([cell[0] for cell in cells], "i4"),
                "heat": ramp(len(points), first=100 * rank + step),
                "owner": np.full(len(cells), rank + step, "i4"),
                "cells": cells,
            }
        )
    return pieces


def strip_items(pieces):
    return {name: rows([p[name] for p in pieces]) for name in pieces[0] if name != "cells"}


STRIPS = {"kind": "unstructured", "points": "xy", "connectivity": "corners", "base": 1}
STRIPS |= {"offsets": "ends", "types": "shapes"}
OWNER = {"owner": {"association": "cell"}}


def check_piece(found, pieces):
    firsts = np.cumsum([0] + [len(p["xy"]) for p in pieces])
    cells = [
        [cell[0], *(point + first for point in cell[1:])]
        for p, first in zip(pieces, firsts, strict=False)
        for cell in p["cells"]
    ]
    assert found["cells"] == cells
    equal(np.reshape(found["points"], (-1, 3))[:, :2], np.concatenate([p["xy"] for p in pieces]))
    equal(found["point"]["heat"], np.concatenate([p["heat"] for p in pieces]))
    equal(found["cell"]["owner"], np.concatenate([p["owner"] for p in pieces]))


@case("mesh")
def an_unstructured_mesh_is_stored_only_when_it_changes(t):
    small, large = [2, 0, 3, 1], [4, 2, 0, 5]
    steps = [strips(small, 0), strips(small, 1), strips(small, 2, 9), strips(large, 3)]
    steps.append(strips(large, 4))
    for way in WAYS:
        t.shell(f"rm -f {t.file.name}")
        for numbers in [(0, 1, 2, 3), (4,)]:
            series(t, {n: strip_items(steps[n]) for n in numbers}, STRIPS, write=OWNER, **way)
        shows(t, lambda found: [check_piece(*pair) for pair in zip(found, steps, strict=True)])
        stored_rows(t, {"NumberOfCells": 2} | ({} if "compress" in way else {"Points": 64}))


@case("mesh")
def a_partitioned_mesh_has_a_piece_for_each_rank(t):
    steps = [strips([2, 1, 3, 1], 0), strips([2, 1, 3, 1], 1), strips([1, 4, 2, 2], 2)]
    mesh = STRIPS | {"partitioned": True}
    series(t, dict(enumerate(map(strip_items, steps))), mesh, write=OWNER)

    def check(found):
        for step, pieces in zip(found, steps, strict=True):
            for part, piece in zip(step["parts"], pieces, strict=True):
                check_piece(part, [piece])

    shows(t, check)


@case("mesh")
def a_cell_with_a_point_that_its_rank_lacks_is_refused(t):
    pieces = strips([2, 0, 3, 1])
    pieces[2]["corners"][3] = 9
    items = strip_items(pieces)
    t.write(
        items,
        mesh=STRIPS,
        write=dict.fromkeys(items) | OWNER,
        fails=Status.VALUE,
        match=["point 9 on rank 2", "1 to 8"],
    )
    t.lists([])


def check_level(found, whole, owned, spacing, ndims):
    boxes = [(start, size) for own in owned for start, size in own if all(size[:ndims])]
    assert len(found) == len(boxes)
    for box, (start, size) in zip(found, boxes, strict=True):
        sides = [[1 + spacing * s, 1 + spacing * (s + n)] for s, n in zip(start, size, strict=True)]
        equal(box["bounds"][: 2 * ndims], np.ravel(sides[ndims - 1 :: -1]))
        inside = whole[tuple(slice(s, s + n) for s, n in zip(start, size, strict=True))]
        equal(np.ravel(box["cell"]["rho"]), inside.ravel())


def check_levels(t, shape, components=(), **way):
    random, ndims = np.random.default_rng(len(shape)), len(shape)

    def level(step, factor, kept):
        size = [factor * n for n in shape]
        owned = [
            [([*start, *(0 for _ in components)], [*n, *components]) for start, n in own]
            for own in scatter(random, size, t.ranks, kept=kept)
        ]
        return ramp(*size, *components, first=step), owned

    steps = [[level(n, 1, 1), level(n, 2, kept)] for n, kept in enumerate([0.5, 0.8, 0.7])]
    ghost = 0 if components else 1
    items = [
        {name: blocks(*own, ghost, fill=-5) for name, own in zip("ab", step, strict=True)}
        for step in steps
    ]
    write = {"a": {"as": "rho"}, "b": {"as": "rho", "level": 1}}
    t.shell(f"rm -f {t.file.name}")
    mesh = {"kind": "amr", "origin": 1, "spacing": [0.5] * ndims}
    series(t, dict(enumerate(items)), mesh, write=write, **way)

    def check(found):
        for step, levels in zip(found, steps, strict=True):
            for boxes, own, spacing in zip(step["levels"], levels, [0.5, 0.25], strict=True):
                check_level(boxes, *own, spacing, ndims)

    shows(t, check)
    coarse, fine = (covered(*own, -5) for own in steps[2])
    others = blocks(fine, scatter(random, fine.shape, t.ranks), ghost=1)
    t.reads_back({"a": t.split(coarse, 1), "b": others}, read=write, record=-1)


@case("mesh")
def amr_levels_have_new_boxes_in_each_step(t):
    for way in WAYS:
        check_levels(t, (4, 6, 5), **way)


@case("mesh")
def amr_may_be_flat_and_have_vectors(t):
    check_levels(t, (6, 8))
    check_levels(t, (6, 8), (3,))


@case("mesh")
def a_level_may_be_empty(t):
    """VTK 9.7 uses an unset refinement ratio for such a step, so it is not asked."""
    whole, none = ramp(4, 8), [[]] * t.ranks
    items = {"a": t.split(whole[:2, :4]), "b": blocks(whole, none, fill=-5)}
    write = {"a": {"as": "rho"}, "b": {"as": "rho", "level": 1}}
    series(t, {0: items}, "amr", write=write)
    stored_rows(t, {"Level0/AMRBox": 2, "Level1/AMRBox": 0})
    t.reads_back(items | {"b": t.split(np.full_like(whole, -5))}, read=write, record=0)
