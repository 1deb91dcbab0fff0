"""Existing files, failures and part files."""

import numpy as np
from harness import Status
from harness.launch import is_mpich

from conformance.cases import case
from conformance.cases.records import append, field, record
from conformance.items import local, ramp, replicated
from conformance.trial import equal


def own_files(t):
    return [t.file.name] + [f"{t.file.name}.json"] * (t.variant.backend == "mpiio")


@case()
def replacing_leaves_one_file_and_refusing_the_old_one(t):
    with t.session({"u": t.split(ramp(8))}):
        for run in range(8):
            t.fire({"u": t.split(ramp(8, first=run))})
    t.write({"u": t.split(ramp(8))}, Status.IO, "exists", exists="error")
    t.holds({"u": ramp(8, first=7)})
    t.lists(own_files(t))


@case("update")
def update_and_extend(t):
    t.write({"a": t.split(ramp(9)), "b": t.split(ramp(2, 4), 1)})
    t.write({"b": t.split(-ramp(2, 4), 1), "c": replicated(1.5)}, exists="update")
    many = {f"a_long_name_that_fills_the_header_{i}": ramp(5, first=i) for i in range(70)}
    t.write({name: t.split(whole) for name, whole in many.items()}, exists="extend")
    into = {"a": {"into": {"shape": [9], "start": [3]}}}
    t.write({"a": replicated([0.0, 0.0])}, exists="update", write=into)
    t.write({"a": t.split(ramp(9))}, Status.IO, ["'a'", "update"], exists="extend")
    t.write({"a": t.split(ramp(10))}, Status.VALUE, "'a'", exists="update")
    t.holds({"a": [1, 2, 3, 0, 0, 6, 7, 8, 9], "b": -ramp(2, 4), "c": 1.5} | many)


@case()
def missing_and_foreign_files(t):
    items = {"u": t.split(ramp(8))}
    t.read(items, Status.NOT_FOUND, t.file.name)
    t.write(items)
    t.read({"v": items["u"]}, Status.NOT_FOUND, "'v'")
    t.read({"u": t.split(ramp(9))}, Status.VALUE, ["[8]", "[9]"])
    other, notes = t.directory / f"notes{t.variant.suffix}", "These are notes.\n" * 100
    other.write_text(notes)
    t.read(items, Status.CORRUPT, other.name, file=str(other))
    t.write(items, Status.CORRUPT, other.name, file=str(other), append=True)
    t.then(lambda: equal(other.read_text(), notes))


@case()
def a_file_cut_short_is_not_read_as_zeros(t):
    items = {"u": t.split(ramp(40_000))}
    t.write(items)
    t.shell(f"truncate -s 50000 {t.file.name}" + "/data.0" * (t.variant.backend == "adios2"))
    t.read(items, Status.CORRUPT, t.file.name)


@case("adios2")
def a_missing_data_file_is_not_read_as_zeros(t):
    items = {"u": t.split(ramp(40_000))}
    t.write(items)
    t.shell(f"rm {t.file.name}/data.0")
    t.read(items, Status.CORRUPT, [t.file.name, "data.0"])


@case()
def a_file_that_cannot_be_made_fails_everywhere(t):
    (t.directory / "plain").touch()
    t.write({"u": t.split(ramp(8))}, Status.IO, "plain", file=f"{t.directory}/plain/{t.file.name}")


# Inside ADIOS2, and parallel HDF5 without MPICH, a rank that fails leaves the others waiting.
@case("not adios2", *([] if is_mpich() else ["not hdf5-library"]))
def a_write_that_fails_on_one_rank_fails_everywhere(t):
    t.write({"u": t.split(ramp(8))})
    whole = ramp(4, 200_000)
    large = {"u": t.split(whole)}
    with t.session(large):
        t.full_disk(0, 100_000, large, fails=Status.IO, match=t.file.name)
        t.holds({"u": ramp(8)})
        t.lists(own_files(t))
        t.fire(large)
    t.holds({"u": whole})


def has_data_files(t, count):
    path = t.copy()
    pattern = f"{path.name}/data.*" if t.variant.backend == "adios2" else f"*.parts/*{path.suffix}"
    pattern = f"{path.name}*" if t.variant.backend == "sionlib" else pattern
    t.then(lambda: equal(len(list(path.parent.glob(pattern))), count))


@case("split")
def split_files_are_one_dataset_on_any_rank_count(t):
    wholes = {"u": ramp(6, 7, 5), "m": ramp(23, dtype="i4"), "n": np.float64(2.5)}
    u, n = t.split(wholes["u"], 2, attributes={"units": "m"}), replicated(2.5)
    items = {"u": u, "m": t.dealt(wholes["m"]), "n": n}
    nodes = t.job.launch_options["nodes"]
    for files, count in ("per_rank", 4), (3, 3), ("per_node", nodes), (1, 1):
        t.write(items, files=files)
        has_data_files(t, count)
        t.holds(wholes)
        with t.first(3):
            t.reads_back({"u": t.split(wholes["u"], 1), "m": t.split(wholes["m"]), "n": n})
    t.stored(lambda stored: equal(stored.attributes["u"]["units"], "m"))


@case("split")
def split_files_are_appended_restarted_and_moved(t):
    t.file = t.directory / "here" / t.file.name
    append(t, range(1, 6), files="per_node")
    append(t, [4, 5, 6], run=1, files="per_node")
    t.shell("mv here there")
    t.file = t.directory / "there" / t.file.name
    t.holds({"step": range(1, 7), "u": [field(s, s >= 4) for s in range(1, 7)]})
    with t.first(3):
        t.reads_back(record(t, 5, run=1), record=-2)


@case("split")
def a_missing_part_is_corrupt(t):
    items = {"u": t.split(ramp(4, 6000))}
    t.write(items, files=2)
    parts = "/data.*" if t.variant.backend == "adios2" else f".parts/*{t.variant.suffix}"
    parts = ".0*" if t.variant.backend == "sionlib" else parts
    t.shell(f"rm $(ls {t.file.name}{parts} | tail -1)")
    t.read(items, Status.CORRUPT, t.file.name)


@case()
def what_the_format_cannot_do_is_refused_at_init_with_an_alternative(t):
    items = {"u": t.split(ramp(8))}
    for ability, stream, alternative in [
        ("split", {"files": 2}, "hdf5"),
        ("deflate", {"compress": "deflate"}, "netcdf"),
        ("update", {"exists": "update"}, "hdf5"),
        ("unknown", {"options": {"QueueLimit": 1}}, "QueueLimit"),
    ]:
        if not t.can(ability):
            t.refused(items, alternative, **stream)
    t.lists([])


@case()
def each_rank_alone(t):
    alone = {"communicator": "self", "file": f"{t.directory}/${{tr.rank}}{t.variant.suffix}"}
    items = {"u": local(lambda rank: ramp(3, first=rank))}
    t.write(items, **alone)
    t.holds({"u": ramp(3, first=2)}, t.directory / f"2{t.variant.suffix}")
    t.reads_back(items, **alone)
