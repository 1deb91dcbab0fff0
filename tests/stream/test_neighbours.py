"""Other users of HDF5: the application itself, viewers, and the programs that made a file."""

import fcntl
import struct

import h5py
import numpy as np
import pytest
import yaml
from conformance.readers import netcdf
from harness import BUILD, Job, Status, launch, needs_plugin
from harness.rows import files_in, share_out, stored, strategy, values


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_application_uses_and_closes_hdf5_around_tailrace(tmp_path, ranks):
    streams = {"absent": {"read": "absent", "file": "direct-2.h5"}}
    for path in "direct", "library":
        keys = {"on_event": "save", "write": ["step", "u"], "path": path}
        streams[path] = keys | {"file": path + "-${step}.h5"}
        streams[f"{path}_history"] = keys | {"file": f"{path}.h5", "append": {"key": "step"}}
    data = {"step": "int", "absent": "int", "u": {"type": "double", "global": "per_rank"}}
    (tmp_path / "io.yaml").write_text(yaml.safe_dump({"data": data, "streams": streams}))
    result = launch([BUILD / "bin/tailrace-own-hdf5", "io.yaml"], tmp_path, ranks)
    assert "HDF5-DIAG" not in result.stderr
    own = [("own", "before"), ("own", "during"), ("later", "reopened"), ("last", "after")]
    assert [stored(tmp_path / f"{file}.h5", name) for file, name in own] == [1, 2, 3, 4]
    expected = [10 * step + np.arange(ranks) for step in range(5)]
    for path in "direct", "library":
        assert np.array_equal(stored(tmp_path / f"{path}.h5"), expected)
        assert np.array_equal([stored(tmp_path / f"{path}-{s}.h5") for s in range(5)], expected)


def test_a_viewer_is_no_obstacle_and_a_writers_lock_is_explained(tmp_path):
    def write(step, fails=None, match=None, env=None, **stream):
        job = Job(tmp_path, None, env=env)
        job.init(strategy(top={"report": "report.json"}, save={"file": "u.h5"} | stream))
        job.write("save", u=share_out(job, 4)(step), fails=fails, match=match)
        job.finalize()
        job.run()
        return job.report()["streams"]["save"]

    write(0)
    with h5py.File(tmp_path / "u.h5") as viewer:
        write(1, append=True, exists="replace")
        assert np.array_equal(viewer["u"], values(4, 0))
    with h5py.File(tmp_path / "u.h5"):
        write(2, append=True)
    with (tmp_path / "u.h5").open() as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        write(9, Status.IO, ["u.h5", "locking", "locking: false"], append=True)
        report = write(3, append=True, options={"locking": False})
        write(4, append=True, env={"HDF5_USE_FILE_LOCKING": "FALSE"})
    assert report["requested"]["options"] == {"locking": False}
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(4, step) for step in (1, 2, 3, 4)])


def foreign_files(directory, whole):
    """One array in each of the ways that HDF5 can hold it. Returns (file, dataset) pairs."""
    with h5py.File(directory / "target.h5", "w") as file:
        file["padding"], file["group/u"] = np.ones(1000), whole
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    ways = {
        "plain": {},
        "big_endian": {"dtype": ">f8"},
        "integers": {"dtype": "i2"},
        "half": {"dtype": "f2"},
        "tiles": {"chunks": (4, 3)},
        "rows": {"chunks": (4, 10)},
        "pieces": {"chunks": (1, 3)},
        "growing": {"chunks": (1, 64), "maxshape": (None, None)},
        "widening": {"chunks": (1, 5), "maxshape": (6, None)},
        "checked": {"chunks": (2, 10), "fletcher32": True},
        "packed": {"compression": "gzip", "shuffle": True},
        "compact": {"dcpl": compact},
    }
    files = {"old.h5": {}, "new.h5": {"libver": "latest"}, "block.h5": {"userblock_size": 1024}}
    for name, keys in files.items():
        with h5py.File(directory / name, "w", **keys) as file:
            for way, options in ways.items():
                file.create_dataset(way, data=whole, **options)
            file["soft"] = h5py.SoftLink("/rows")
            file["linked"] = h5py.ExternalLink("target.h5", "/group/u")
            file["mounted"] = h5py.ExternalLink("target.h5", "/group")
    return [(file, way) for file in files for way in [*ways, "soft", "linked", "mounted/u"]]


GRID = {
    "type": "array",
    "subtype": "double",
    "size": [6, 5],
    "global": {"size": [6, 10], "start": [0, "5 * ${tr.rank}"]},
}
NAMED = {"metadata": {"file": "string", "name": "string"}, "data": {"grid": GRID}}


def test_files_of_other_programs_are_read(tmp_path):
    whole = np.arange(60.0).reshape(6, 10)
    job = Job(tmp_path, 2)
    load = {"read": {"grid": {"as": "$name"}}, "file": "$file", "backend": "hdf5"}
    job.init(strategy(**NAMED, load=load))
    reads = {}
    for file, name in foreign_files(tmp_path, whole):
        job.metadata(file=file, name=name)
        reads[file, name] = job.read("load", grid=np.zeros((6, 5)))["grid"]
    job.finalize()
    job.run()
    wrong = [k for k, s in reads.items() if (np.c_[s.arrays[0], s.arrays[1]] != whole).any()]
    assert wrong == []


def test_one_row_of_another_programs_dataset_is_read(tmp_path):
    whole = np.arange(60.0).reshape(6, 10)
    job = Job(tmp_path, 2)
    load = {"read": {"u": {"as": "$name"}}, "file": "$file", "backend": "hdf5", "record": 0}
    job.init(strategy(NAMED["metadata"], load=load))
    share_out(job, 5)
    reads = {}
    for file, name in foreign_files(tmp_path, whole):
        job.metadata(file=file, name=name)
        reads[file, name] = job.read("load", u=np.zeros(5))["u"]
    job.finalize()
    job.run()
    assert [
        k for k, s in reads.items() if (np.r_[s.arrays[0], s.arrays[1]] != whole[0]).any()
    ] == []


def test_files_of_other_programs_are_updated(tmp_path):
    whole = np.arange(60.0).reshape(6, 10)
    other_types = ("integers", "half")
    job = Job(tmp_path, 2)
    save = {"write": {"grid": {"as": "$name"}}, "file": "$file", "backend": "hdf5"}
    job.init(strategy(**NAMED, save=save | {"exists": "update"}))
    found = [pair for pair in foreign_files(tmp_path, -whole) if pair[1] != "compact"]
    for file, name in found:
        job.metadata(file=file, name=name)
        linked = name in ("linked", "mounted/u")
        fails = Status.VALUE if name in other_types or linked else None
        match = "another file" if linked else "a type other than double"
        job.write("save", grid=lambda rank: whole[:, 5 * rank :][:, :5], fails=fails, match=match)
    job.finalize()
    job.run()
    for file, name in found:
        refused = name in (*other_types, "linked", "mounted/u")
        assert np.array_equal(stored(tmp_path / file, name), -whole if refused else whole), name
    assert files_in(tmp_path) == ["block.h5", "new.h5", "old.h5", "target.h5"]


def test_appending_leaves_other_programs_datasets_alone(tmp_path, path):
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file.create_dataset("log", data=np.arange(7), maxshape=(None,))
        file.create_dataset("labelled", data=np.arange(9), maxshape=(None,)).dims[0].label = "event"
    job = Job(tmp_path, 2)
    keys = {"file": "u.h5", "append": True, "path": path}
    job.init(strategy(save=keys, clash=keys | {"write": {"u": {"as": "log"}}}))
    u = share_out(job, 2)
    job.write("clash", u=u(0), fails=Status.VALUE, match=["'log'", "not as records"])
    for step in range(3):
        job.write("save", u=u(step))
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(4, step) for step in range(3)])
    assert list(stored(tmp_path / "u.h5", "log")) == list(range(7))
    assert list(stored(tmp_path / "u.h5", "labelled")) == list(range(9))


def pnetcdf_version():
    printed = launch(["pnetcdf-config", "--version"], ".").stdout
    return [int(number) for number in printed.split()[-1].split(".")]


def classic_with_gaps(places):
    """A CDF-1 file whose variables, four ints each, begin where `places` says."""

    def named(name):
        return struct.pack(">I4s", len(name), name.encode())

    header = (
        b"CDF\1"
        + struct.pack(">III", 0, 10, 1)
        + named("x")
        + struct.pack(">I8xII", 4, 11, len(places))
    )
    for name, begin in places.items():
        header += named(name) + struct.pack(">II8xIII", 1, 0, 4, 16, begin)
    for begin in places.values():
        header = header.ljust(begin, b"\0") + np.full(4, begin, ">i4").tobytes()
    return header


@pytest.mark.parametrize(
    "backend", [pytest.param(name, marks=needs_plugin(name)) for name in ("pnetcdf", "netcdf")]
)
def test_a_classic_file_with_gaps_survives_a_larger_header(tmp_path, backend):
    places = {"a": 512, "b": 1024, "c": 1536}  # As PnetCDF before 1.13 aligned them.
    (tmp_path / "u.nc").write_bytes(classic_with_gaps(places))
    job = Job(tmp_path, 2)
    keys = {"file": "u.nc", "backend": backend, "exists": "update"}
    notes = {"attributes": {f"note_{i}": "text" * 4 for i in range(20)}}
    same = keys | {"write": {"u": {"as": "b", "type": "int32"}}}
    job.init(strategy(same=same, save=keys | notes))
    u = share_out(job, 2)
    job.write("same", u=u(1))
    refused = backend == "pnetcdf" and pnetcdf_version() >= [1, 14, 1]
    job.write("save", u=u(), fails=Status.PLUGIN if refused else None, match="`backend: netcdf`")
    job.finalize()
    job.run()
    found = {name: list(value) for name, value in netcdf(tmp_path / "u.nc").values.items()}
    expected = {name: [at] * 4 for name, at in places.items()} | {"b": list(values(4, 1))}
    assert found == expected | ({} if refused else {"u": list(values(4))})
