"""decl_hdf5, key by key. tr_init recognises these files, and translates them as PDI_init does."""

import h5py
import numpy as np
import pytest
import yaml
from harness import Job, Status

GRID = np.arange(12.0).reshape(3, 4)
DECLARATIONS = """
metadata: {step: int, rank: int, never: int}
data:
  grid: {type: array, subtype: double, size: [3, 4]}
  row: {type: array, subtype: double, size: $step}
  n: int
  sizes: {type: array, subtype: int16, size: 2}
"""


def start(job, entries, declarations=DECLARATIONS, **how):
    plugins = {"mpi": None} if job.ranks else {}
    plugins["decl_hdf5"] = yaml.safe_load(entries)
    job.init(yaml.safe_load(declarations) | {"plugins": plugins}, **how)


def finish(job):
    job.finalize()
    return job.run().stdout


def contents(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, x: found.update({name: x[()].tolist()} if hasattr(x, "shape") else {})
        )
    return found


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Job(tmp_path, ranks=None)


@pytest.fixture
def ranks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Job(tmp_path, ranks=4)


def test_triggers_and_conditions(job):
    start(
        job,
        """
        - {file: 'shared${step:02}.h5', write: [step, n]}
        - file: event${step}.h5
          on_event: [a, b]
          when: $step > 1
          write: {n: ~, step: {when: $step = 1, dataset: 'deep/er/s$step'}}
        - {file: untouched.h5, on_event: a, when: $never > 0, write: [n]}
        """,
    )
    job.metadata(step=1, n=5)
    job.shell("cp shared01.h5 closed.h5")
    job.write("a", n=6)
    job.metadata(step=2)
    job.write("b", n=7)
    assert "a condition counts as false" in finish(job)
    assert contents("closed.h5") == {"step": 1, "n": 5}
    assert contents("event1.h5") == {"deep/er/s1": 1}
    assert contents("event2.h5") == {"n": 7}
    assert not (job.directory / "untouched.h5").exists()


def test_what_is_not_available_is_skipped_but_unshared_data_fails(job):
    start(job, "{file: a.h5, on_event: e, write: [never, step, n], read: [sizes]}")
    job.metadata(step=1)
    with job.transaction("e"):
        job.load("n", 0)
        job.expose("sizes", np.int16([1, 2]))
    job.event("e", fails=Status.VALUE, match="'n' is not shared")
    log = finish(job)
    for words in ("'never' was never", "'n' is not shared for output", "not shared for input"):
        assert words in log
    assert contents("a.h5") == {"step": 1}


@pytest.mark.parametrize(
    ("policy", "expected", "warns"),
    [
        ("write_into", {"n": 2, "old": 0}, False),
        ("Write_Into_And_Warn", {"n": 2, "old": 0}, True),
        ("replace", {"n": 2}, False),
        ("replace_and_warn", {"n": 2}, True),
        ("skip", {"n": 1, "old": 0}, False),
        ("skip_and_warn", {"n": 1, "old": 0}, True),
        ("error", {"n": 1, "old": 0}, False),
    ],
)
def test_file_policies(job, policy, expected, warns):
    with h5py.File("old.h5", "w") as file:
        file["n"], file["old"] = np.int32(1), 0
    entry = f"on_event: e, collision_policy: {policy}, write: [n]"
    start(job, f"[{{file: new.h5, {entry}}}, {{file: old.h5, {entry}}}]")
    job.write("e", n=2, fails=Status.IO if policy == "error" else None)
    log = finish(job)
    assert (contents("old.h5"), contents("new.h5")) == (expected, {"n": 2})
    assert ("old.h5 exists" in log, "new.h5 exists" in log) == (warns, False)


def test_dataset_policies(job):
    with h5py.File("a.h5", "w") as file:
        for name in ("kept", "longer", "alike", "other_type", "guarded"):
            file[name] = np.float32([9, 9]) if name == "other_type" else [9.0] * 2
            file[name].attrs["old"] = 1
        file["part"] = [9.0] * 4
    start(
        job,
        """
        - file: a.h5
          on_event: e
          datasets: {part: {type: array, subtype: double, size: 4}}
          write:
            row:
              - {dataset: kept, collision_policy: skip_and_warn}
              - {dataset: absent, collision_policy: error}
              - {dataset: alike, collision_policy: replace}
              - {dataset: other_type}
              - {dataset: part, collision_policy: replace, dataset_selection: {start: 1}}
            grid: {dataset: longer, collision_policy: replace_and_warn}
        - {file: a.h5, on_event: f, write: {row: {dataset: guarded, collision_policy: error}}}
        """,
    )
    job.metadata(step=2)
    job.write("e", row=[1.0, 2], grid=GRID)
    job.write("f", row=[1.0, 2], fails=Status.IO, match="already has 'guarded'")
    log = finish(job)
    assert "'kept', which is left" in log and "'longer', which is overwritten" in log
    assert contents("a.h5") == {
        **{name: [1, 2] for name in ("absent", "alike", "other_type")},
        **{name: [9, 9] for name in ("kept", "guarded")},
        "part": [0, 1, 2, 0],
        "longer": GRID.tolist(),
    }
    with h5py.File("a.h5") as file:
        assert [name for name in file if "old" in file[name].attrs] == [
            "guarded",
            "kept",
            "other_type",
        ]
        assert file["other_type"].dtype == np.float32


def test_replace_without_an_event_keeps_every_datum_of_this_run(job):
    with h5py.File("a.h5", "w") as file:
        file["old"] = 0
    start(job, "{file: a.h5, collision_policy: replace, write: [n, row]}")
    job.metadata(step=1, n=1, row=[1.0])
    job.metadata(step=2, n=2, row=[1.0, 2])
    finish(job)
    assert contents("a.h5") == {"n": 2, "row": [1, 2]}


def test_selections_and_declared_datasets(job):
    start(
        job,
        r"""
        file: a.h5
        datasets:
          'slab\d+': {type: array, subtype: float, size: [2, 2, 2]}
          flat: {type: array, subtype: int64, size: 12}
          '(?:slab|twice)7': {type: array, subtype: float, size: [2, 2, 2]}
        write:
          grid:
            - dataset: slab$step
              when: $step > 0
              memory_selection: {start: [1, 2], size: [2, 2]}
              dataset_selection: {start: [1, 0, 0], size: [1, 2, 2]}
            - {dataset: flat}
            - {dataset: 'corner$step', memory_selection: {size: [1, 2]}}
        """,
    )
    job.metadata(step=1, grid=GRID)
    job.metadata(step=7)
    job.expose("grid", GRID, fails=Status.STRATEGY, match="'slab7' matches both")
    finish(job)
    assert contents("a.h5") == {
        "slab1": [[[0, 0], [0, 0]], [[6, 7], [10, 11]]],
        "flat": list(range(12)),
        "corner1": [[0, 1]],
    }
    with h5py.File("a.h5") as file:
        assert (file["slab1"].dtype, file["flat"].dtype) == (np.float32, np.int64)
        assert file["flat"].chunks is None and file["flat"].maxshape == (12,)


def test_reading(job):
    with h5py.File("a.h5", "w") as file:
        file["flat"] = np.arange(12, dtype=np.int16)
        file["big"] = np.arange(30.0).reshape(5, 6)
        file["big"].attrs["step"] = 8
    start(
        job,
        """
        - {file: a.h5, on_event: flat, read: {grid: {dataset: flat}}}
        - file: a.h5
          on_event: block
          read:
            grid: {dataset: big, dataset_selection: {start: [2, 2]}, attributes: {step: $n}}
            sizes: {size_of: big}
        - {file: a.h5, on_event: bad, read: {n: {size_of: big}}}
        - {file: a.h5, read: [big#step]}
        - {file: absent.h5, on_event: absent, read: [n]}
        - {file: 'from${step}.h5', on_event: cached, write: [step]}
        """,
    )
    flat = job.read("flat", grid=GRID * 0)
    block = job.read("block", grid=GRID * 0, n=0, sizes=np.int16([0, 0]))
    job.read("bad", n=0, fails=Status.VALUE, match="gives 2 values")
    job.read("absent", n=0, fails=Status.NOT_FOUND)
    job.call("exchange", "step", 0)
    job.event("cached")
    finish(job)
    assert (flat["grid"].arrays[0] == GRID).all()
    assert (block["grid"].arrays[0] == np.arange(30).reshape(5, 6)[2:, 2:]).all()
    assert (block["n"].arrays[0], list(block["sizes"].arrays[0])) == (8, [5, 6])
    assert contents("from8.h5") == {"step": 8}
    assert not (job.directory / "absent.h5").exists()


def test_attributes(job):
    start(
        job,
        """
        - file: a.h5
          write:
            grid:
              dataset: g/grid
              attributes: {twice: $step * 2, half: '0.5', unit: m, at: [1, 2]}
            n: [{attribute: g}, {attribute: 'g/grid#n$step'}, {attribute: '/#top', when: no}]
        - {file: a.h5, write: ['/#sizes']}
        """,
    )
    job.metadata(step=2, grid=GRID, n=3)
    job.metadata(n=4, sizes=np.int16([5, 6]))
    finish(job)
    with h5py.File("a.h5") as file:
        listed = {k: np.asarray(v).tolist() for k, v in file["g/grid"].attrs.items()}
        assert listed == {"twice": 4, "half": 0.5, "unit": "m", "at": [1, 2], "n2": 4}
        assert dict(file["g"].attrs) == {"n": 4} and list(file.attrs) == ["sizes"]
        assert file.attrs["sizes"].dtype == np.int16


def test_the_type_wins_over_the_transfer_and_that_over_the_file(job):
    start(
        job,
        """
        file: a.h5
        deflate: 1
        fletcher: 0
        datasets:
          typed: {type: array, subtype: double, size: [3, 4], +decl_hdf5.deflate: 9,
                  +decl_hdf5.chunking: [1, 4]}
          part: {type: array, subtype: double, size: [6, 4]}
        write:
          n: ~
          grid:
            - {dataset: file, chunking: [3, 2]}
            - {dataset: own, chunking: [3, 2], deflate: 5, fletcher: 1}
            - {dataset: typed, chunking: [3, 2], deflate: 5}
            - {dataset: plain, chunking: [2, 2], deflate: -1}
            - {dataset: computed, chunking: [2, 2], deflate: $n + 4, fletcher: $n}
            - {dataset: part, chunking: [6, 1], dataset_selection: {start: [$step, 0]}}
        """,
    )
    job.metadata(n=1, step=0, grid=GRID)
    job.metadata(step=3, grid=-GRID)
    finish(job)
    with h5py.File("a.h5") as file:
        assert {k: (v.chunks, v.compression_opts, v.fletcher32) for k, v in file.items()} == {
            "n": (None, None, False),
            "file": ((3, 2), 1, False),
            "own": ((3, 2), 5, True),
            "typed": ((1, 4), 9, False),
            "plain": ((2, 2), None, False),
            "computed": ((2, 2), 1, True),
            "part": ((6, 1), 1, False),
        }
        assert all((file[name][()] == -GRID).all() for name in ("file", "own", "typed", "plain"))
        assert (file["part"][()] == np.vstack([GRID, -GRID])).all()


def test_compressed_datasets_are_overwritten_on_the_direct_path(job):
    declarations = "data: {x: {type: array, subtype: double, size: [64, 512]}}"
    start(job, "{file: a.h5, write: {x: {deflate: 1, chunking: [16, 512]}}}", declarations)
    noise = np.random.default_rng(1).random((64, 512))
    for value in (noise * 0, noise, noise.round(1)):
        job.expose("x", value)
    finish(job)
    assert contents("a.h5") == {"x": noise.round(1).tolist()}


def test_types_in_the_file(job):
    padded = np.dtype({"names": ["id", "xy"], "formats": ["i2", "2f8"], "offsets": [0, 8]})
    displaced = np.dtype({"names": ["b"], "formats": ["f4"], "offsets": [4], "itemsize": 12})
    start(
        job,
        "{file: a.h5, write: [text, ghosts, points, record, empty]}",
        """
        data:
          text: {type: array, subtype: char, size: 2}
          ghosts: {type: array, subtype: {type: array, subtype: double, size: 4, start: 1,
                   subsize: 2}, size: 3, subsize: 2}
          points: {type: array, subtype: point, size: 2}
          record: {type: record, buffersize: 12, members: {b: {type: float, disp: 4}}}
          empty: {type: array, subtype: int, size: 0}
        types:
          point: {type: struct, members: [id: short, xy: {type: array, subtype: double, size: 2}]}
        """,
    )
    points = np.array([(1, [2, 3]), (4, [5, 6])], padded)
    job.metadata(text="hi", ghosts=GRID, points=points, record=np.array((1.5,), displaced))
    job.expose("empty", np.int32([]))
    finish(job)
    with h5py.File("a.h5") as file:
        assert file["text"].dtype == np.uint8 and bytes(file["text"][()]) == b"hi"
        assert file["ghosts"][()].tolist() == [[1, 2], [5, 6]]
        assert file["points"].dtype == padded and (file["points"][()] == points).all()
        assert file["record"].dtype == displaced and file["record"][()]["b"] == 1.5
        assert file["empty"].shape == (0,)


def test_ranks_write_and_read_one_file(ranks):
    start(
        ranks,
        """
        - file: a.h5
          on_event: save
          communicator: $MPI_COMM_WORLD
          collision_policy: replace
          datasets:
            grid: {type: array, subtype: double, size: [6, 8]}
            row: {type: array, subtype: double, size: 6}
            axis: {type: array, subtype: int16, size: 4}
          write:
            grid: {dataset_selection: {start: [$rank / 2 * 3, $rank % 2 * 4]}, mpio: INDEPENDENT}
            row: {dataset_selection: {start: $rank * ($rank - 1) / 2}}
            sizes: {dataset: axis, dataset_selection: {start: $rank % 2 * 2}}
            rank: ~
        - {file: a.h5, on_event: note, when: $MPI_COMM_WORLD_rank = 0, write: [step]}
        - file: a.h5
          on_event: load
          communicator: $MPI_COMM_WORLD
          read: {grid: {dataset_selection: {start: [0, $rank]}}}
        """,
    )
    whole = np.arange(48.0).reshape(6, 8)
    ranks.metadata(rank=lambda r: r, step=lambda r: r)
    for _ in range(3):
        ranks.write(
            "save",
            grid=lambda r: whole[r // 2 * 3 :, r % 2 * 4 :][:3, :4],
            row=lambda r: np.full(r, float(r)),
            sizes=lambda r: np.int16([1, 2]) + np.int16(r % 2 * 2),
        )
    ranks.event("note")
    ranks.call("barrier")
    loaded = ranks.read("load", grid=GRID)["grid"]
    assert finish(ranks).count("rank 0's are stored") == 1
    assert contents("a.h5") == {
        "grid": whole.tolist(),
        "row": [1, 2, 2, 3, 3, 3],
        "axis": [1, 2, 3, 4],
        "rank": 0,
        "step": 0,
    }
    assert all((loaded.arrays[r] == whole[:3, r : r + 4]).all() for r in range(4))


def test_own_communicators_and_a_box_outside_its_dataset(ranks):
    start(
        ranks,
        """
        - file: 'half$($rank / 2).h5'
          communicator: $MPI_COMM_SELF
          datasets: {n: {type: array, subtype: int, size: 2}}
          write: {n: {communicator: $half, dataset_selection: {start: $rank % 2, size: 1}}}
        - file: outside.h5
          communicator: $MPI_COMM_WORLD
          datasets: {sizes: {type: array, subtype: int16, size: 7}}
          write: {sizes: {dataset_selection: {start: $rank * 2}}}
        """,
        DECLARATIONS.replace("never: int", "half: MPI_Comm"),
    )
    ranks.call("split", "half", number=lambda r: r // 2)
    ranks.metadata(rank=lambda r: r, n=lambda r: 10 + r)
    ranks.expose("sizes", np.int16([1, 2]), fails=Status.VALUE, match="rank 3's box is outside")
    finish(ranks)
    assert [contents(f"half{i}.h5") for i in (0, 1)] == [{"n": [10, 11]}, {"n": [12, 13]}]
    assert not (ranks.directory / "outside.h5").exists()


def test_a_pdi_file_may_add_streams_and_tuning(ranks):
    start(
        ranks,
        "{file: a.h5, communicator: $MPI_COMM_WORLD, write: [step], path: library}",
        """
        metadata: {step: int}
        data: {n: {type: int, global: per_rank}}
        defaults: {durable: true, path: direct}
        streams: {own: {write: n, file: own.h5}}
        report: report.json
        """,
    )
    ranks.metadata(step=1, n=lambda r: r)
    finish(ranks)
    effective = ranks.report()["streams"]["decl_hdf5_1_step"]["effective"]
    assert (effective["path"], effective["durable"]) == ("library", True)
    assert contents("own.h5") == {"n": [0, 1, 2, 3]}


def test_a_look_ahead_chooses_among_declarations(job):
    names = ["g/mask1", "g/mask2", "g/(u)", "g/v1", "g/v", "h/v1"]
    transfers = [{"dataset": name} for name in names]
    start(
        job,
        rf"""
        file: a.h5
        datasets:
          '^g\/(?!mask1$|[(])(?=.*\d).*': {{type: array, subtype: float, size: [3, 4]}}
          '(?=g/[(]).*': {{type: array, subtype: int16, size: [3, 4]}}
        write: {{grid: {transfers}}}
        """,
    )
    job.expose("grid", GRID)
    finish(job)
    with h5py.File("a.h5") as file:
        assert [file[name].dtype for name in names] == ["f8", "f4", "i2", "f4", "f8", "f8"]
        assert all(np.array_equal(file[name], GRID) for name in names)


def test_refusals_at_init(job):
    for entry, words in {
        "{write: [n]}": "`file` is missing",
        "{file: a.h5, write: {n: {datset: m}}}": "did you mean 'dataset'",
        "{file: a.h5, write: {n: {attribute: g, dataset: m}}}": "unknown key 'dataset'",
        "{file: a.h5, write: {n: {mpio: both}}}": "COLLECTIVE or INDEPENDENT",
        "{file: a.h5, write: [n], datasets: {'(': int}}": "not a regular expression",
        "{file: a.h5, write: [n], communicator: $grid}": "not a communicator",
        "{file: a.h5, write: [n], communicator: $MPI_COMM_WORLD}": "add `mpi:`",
        "{file: a.h5, on_event: e, write: {n: {communicator: $n}}}": "move it up",
        "{file: a.h5, write: [n], datasets: {'a*(?!b).*': int}}": "only plain characters",
        "{file: a.h5, write: [n], datasets: {'a|(?!b).*': int}}": "only plain characters",
        "{file: a.h5, write: [n], datasets: {'(?!b': int}}": "no `)`",
    }.items():
        start(job, entry, fails=Status.STRATEGY, match=words)
    start(job, "{file: a.h5, write: [n], subfiling: {count: 2, policy: STOP}}")
    job.metadata(n=1)
    finish(job)
    assert contents("a.h5") == {"n": 1}
