"""`import pdi`. Each case is a script, since PDI's store is one for the process."""

import sys
import textwrap

import h5py
import numpy as np
import pytest
from harness import BUILD, SANITIZED, launch, needs_plugin

pytestmark = [
    pytest.mark.skipif(SANITIZED, reason="Python is not built with the sanitizers"),
    pytest.mark.skipif(not (BUILD / "lib/libpdi.so").exists(), reason="TAILRACE_PDI is off"),
]

PRELUDE = """
import contextlib, numpy as np, pdi

@contextlib.contextmanager
def fails(words):
    try:
        yield
    except pdi.Error as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no failure with '{words}'")
"""


@pytest.fixture
def run(tmp_path):
    def script(code, ranks=None):
        command = [sys.executable, *["-m", "mpi4py"] * bool(ranks), "-c"]
        code = PRELUDE + textwrap.dedent(code)
        return launch([*command, code], tmp_path, ranks, env={"MPI4PY_RC_INITIALIZE": "1"})

    return script


def read(path):
    with h5py.File(path) as file:
        return {name: dataset[()] for name, dataset in file.items()}


def test_the_type_is_the_arrays_whatever_its_strides(run, tmp_path):
    run("""
        pdi.init('''
        metadata: {step: int, tag: {type: array, subtype: char, size: 9}}
        data: {field: {type: array, subtype: double, size: 1}}
        plugins:
          decl_hdf5:
          - {file: '${tag}_${step}.h5', on_event: save,
             write: [step, field, turned, fixed, wave, list]}
          - {file: ab_3.h5, on_event: load, read: [field]}
        ''')
        a = np.arange(24, dtype=np.int16).reshape(4, 6)
        pdi.expose("tag", "ab", pdi.OUT)
        pdi.multi_expose("save", [
            ("step", 3, pdi.OUT),
            ("field", a[::-2, 1::2], pdi.INOUT),
            ("turned", a.T, pdi.OUT),
            ("fixed", np.frombuffer(b"xy", np.uint8), pdi.OUT),
            ("wave", 1 + 2j, pdi.OUT),
            ("list", [0.5, 1], pdi.OUT),
        ])
        back = np.zeros((3, 4), np.int16)
        pdi.multi_expose("load", [("field", back.T[::2], pdi.IN)])
        assert back.tolist() == [[19, 0, 7, 0], [21, 0, 9, 0], [23, 0, 11, 0]]
        pdi.finalize()
    """)
    got, a = read(tmp_path / "ab_3.h5"), np.arange(24, dtype=np.int16).reshape(4, 6)
    wanted = {"step": np.int64(3), "field": a[::-2, 1::2], "turned": a.T, "wave": 1 + 2j}
    for name, value in (wanted | {"fixed": np.uint8([120, 121]), "list": [0.5, 1]}).items():
        np.testing.assert_array_equal(got[name], value, name, strict=True)


def test_the_store(run):
    run("""
        import weakref
        assert (pdi.NONE, pdi.IN, pdi.OUT, pdi.INOUT) == (0, 1, 2, 3)
        pdi.init('''
        metadata: {n: int}
        data:
          gauge:
            type: struct
            members: [id: int, inner: {type: struct, members: [level: double]}]
        plugins: {set_value: {on_init: [share: [gauge: {id: 4, inner: {level: 0.5}}]]}}
        ''')
        a = np.zeros(500)
        alive, address = weakref.ref(a), a.ctypes.data
        pdi.share("a", a, pdi.INOUT)
        del a
        pdi.access("a", pdi.OUT)[3] = 7
        with fails("already borrowed"):
            pdi.access("a", pdi.IN)
        pdi.release("a")
        assert pdi.access("a", pdi.NONE) is None
        pdi.release("a")
        pdi.share("a", "on top", pdi.OUT)
        pdi.reclaim("a")
        seen = pdi.access("a", pdi.IN)
        assert (seen[3], seen.ctypes.data, seen.flags.writeable) == (7, address, False)
        pdi.release("a")
        pdi.reclaim("a")
        assert alive() is not None
        del seen
        assert alive() is None

        pdi.expose("n", 5, pdi.OUT)
        n = pdi.access("n", pdi.IN)
        assert (n.shape, n) == ((), 5)
        pdi.release("n")
        gauge = pdi.access("gauge", pdi.INOUT)
        gauge.id += 1
        assert (gauge[0], gauge["inner"].level) == (5, 0.5)
        with fails("inner"):
            gauge.inner = 3
        pdi.release("gauge")
        pdi.release("gauge")
        pdi.finalize()
    """)


def test_failures_are_raised_and_spare_the_process(run, tmp_path):
    run("""
        assert pdi.version() == pdi.version((1, 10, 1)) >= (1, 12, 0)
        with fails("needs PDI 2.0"):
            pdi.version((2, 0, 0))
        with fails("pdi.init"):
            pdi.event("early")
        with fails("Invalid entry"):
            pdi.init("a: [")
        with fails("decl_sionlib"):
            pdi.init("plugins: {decl_sionlib: }")
        pdi.init("plugins: {decl_hdf5: {file: x.h5, on_event: save, write: [x]}}")
        with fails("cannot fill this int"):
            pdi.expose("x", 1, pdi.IN)
        with fails("no type like object"):
            pdi.multi_expose("save", [("x", 1, pdi.OUT), ("y", object(), pdi.OUT)])
        with fails("not shared"):
            pdi.reclaim("x")
        pdi.finalize()
        with fails("Precondition"):
            pdi.finalize()
    """)
    assert not (tmp_path / "x.h5").exists()


def test_ranks_write_one_file_and_fail_together(run, tmp_path):
    run(
        """
        from mpi4py import MPI
        rank = MPI.COMM_WORLD.rank
        pdi.init('''
        plugins:
          mpi:
          decl_hdf5:
            file: rows.h5
            on_event: save
            communicator: $MPI_COMM_WORLD
            datasets: {row: {type: array, subtype: double, size: [2, 3]}}
            write: {row: {dataset_selection: {start: [$MPI_COMM_WORLD_rank, 0], size: [1, 3]}}}
        ''')
        pdi.multi_expose("save", [("row", np.full(3, rank + 0.5), pdi.OUT)])
        with fails("mask"):
            pdi.multi_expose("save", [("row", (np.ma if rank else np).zeros(3), pdi.OUT)])
        pdi.finalize()
        """,
        ranks=2,
    )
    np.testing.assert_equal(read(tmp_path / "rows.h5")["row"], [[0.5] * 3, [1.5] * 3])


@needs_plugin("pycall")
def test_pycall_has_the_module(run, tmp_path):
    run("""
        pdi.init('''
        plugins:
          pycall:
            on_event:
              tick:
                with: {f: $field}
                exec: pdi.multi_expose("save", [("twice", 2 * f, pdi.OUT)])
          decl_hdf5: {file: twice.h5, on_event: save, write: [twice]}
        ''')
        pdi.multi_expose("tick", [("field", np.arange(3.0), pdi.OUT)])
        pdi.finalize()
    """)
    np.testing.assert_equal(read(tmp_path / "twice.h5")["twice"], [0, 2, 4])
