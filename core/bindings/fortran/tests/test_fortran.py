"""The Fortran module. serial.f90 and parallel.f90 make the calls, and check what comes back."""

import subprocess
import textwrap

import h5py
import numpy as np
import pytest
from harness import BUILD, ROOT, SANITIZED, Job, launch

SERIAL = BUILD / "bin" / "tailrace-fortran-serial"
pytestmark = pytest.mark.skipif(not SERIAL.exists(), reason="TAILRACE_FORTRAN is off")


@pytest.fixture
def run(tmp_path):
    def case(name, strategy):
        (tmp_path / "strategy.yaml").write_text(textwrap.dedent(strategy))
        return launch([SERIAL, name], tmp_path)

    return case


def read(path):
    with h5py.File(path) as file:
        return {name: dataset[()] for name, dataset in file.items()}


def test_blocks_are_a_list_or_a_section_of_one_array(tmp_path):
    (tmp_path / "strategy.yaml").write_text(
        textwrap.dedent(
            """
            metadata:
              n: int
              lo: {type: array, subtype: int, size: [2, 5], order: F}
              extent: {type: array, subtype: int, size: [2, 5], order: F}
            data:
              u: {type: blocks, subtype: double, order: F, count: $n, starts: lo, sizes: extent,
                  ghost: 1, global: {size: [6, 4]}}
            streams:
              out: {on_event: save, file: out.h5, write: u}
              back: {on_event: load, file: out.h5, read: u}
            on_error: return
            """
        )
    )
    launch([SERIAL.with_name("tailrace-fortran-blocks")], tmp_path)
    np.testing.assert_array_equal(read(tmp_path / "out.h5")["u"], np.arange(1, 25).reshape(4, 6))


def test_every_type_kind_and_rank(run, tmp_path):
    run(
        "types",
        """
        data:
          i1: any
          i2: any
          i4: any
          i8: {type: array, subtype: {type: integer, kind: 8}, size: 2}
          r4: any
          r8: any
          c4: complex
          c8: any
          l1: any
          l4: {type: array, subtype: logical, size: 2}
          count: size_t
          gauges: {type: array, size: 2, subtype: {type: struct, members: [id: int, level: double]}}
          deep: any
          quad: {type: array, subtype: byte, size: [2, 16]}
        streams:
          out:
            on_event: save
            file: out.h5
            write: [i1, i2, i4, i8, r4, r8, c4, c8, l1, l4, count, gauges, deep, quad]
        """,
    )
    got = read(tmp_path / "out.h5")
    wanted = {
        "i1": np.int8([-1, 2]),
        "i2": np.int16([-1, 2]),
        "i4": np.int32([-1, 2]),
        "i8": np.int64([-1, 2**40]),
        "r4": np.float32([0.5, -2]),
        "r8": np.float64([0.1, -2]),
        "c4": np.complex64(1 - 2j),
        "c8": np.complex128(0.1 - 2j),
        "l1": np.array([True, False]),
        "l4": np.uint32([1, 0]),
        "count": np.uint64(7),
        "deep": np.arange(1, 7, dtype=np.int32).reshape(3, *[1] * 13, 2),
    }
    for name, value in wanted.items():
        np.testing.assert_array_equal(got[name], value, name, strict=True)
    assert got["gauges"].tolist() == [(1, 0.5), (2, 1.5)]
    assert got["quad"].tobytes() == bytes(14) + b"\xff\x3f" + bytes(15) + b"\xc0"


def test_sections_are_written_and_read_in_place(run, tmp_path):
    run(
        "sections",
        """
        metadata: {kept: {type: array, subtype: double, size: 3}}
        data:
          odd: {type: array, subtype: double, size: [4, 60], order: F}
          reversed: any
          row: any
          flat: {type: array, subtype: double, size: [6, 10]}
          inner: {type: array, subtype: double, size: [6, 4], start: [1, 1], subsize: [4, 2],
                  order: F}
          levels: {type: array, subtype: double, size: 300}
          imaginary: any
          empty: any
          whole: {type: array, subtype: double, size: [60, 8]}
        streams:
          out:
            on_event: save
            file: out.h5
            write: [odd, reversed, row, flat, inner, levels, imaginary, empty, whole, kept]
          in: {on_event: load, file: out.h5, read: [odd, levels]}
        """,
    )
    a = 100 * np.arange(1, 61)[:, None] + np.arange(1, 9)
    wanted = {
        "odd": a[:, ::2],
        "reversed": a[::-3, ::-1],
        "row": a[:, 2],
        "flat": a[:, 1].reshape(6, 10),
        "inner": a[2:4, 2:6],
        "levels": np.arange(1, 301) / 2,
        "imaginary": -np.arange(1, 301),
        "empty": np.zeros((0, 8)),
        "whole": a,
        "kept": [101, 301, 501],
    }
    np.testing.assert_equal(read(tmp_path / "out.h5"), wanted)


def test_small_expressions_outlive_their_call(run, tmp_path):
    run(
        "expressions",
        """
        data: {next: int, extents: any, doubled: any, label: string}
        streams: {out: {on_event: save, file: out.h5, write: [next, extents, doubled, label]}}
        """,
    )
    wanted = {"next": 2, "extents": [3, 5], "doubled": [4] * 5, "label": b"expressions!"}
    np.testing.assert_equal(read(tmp_path / "out.h5"), wanted)


def test_large_expressions_outlive_their_call_and_variables_stay_in_place(run, tmp_path):
    run(
        "temporaries",
        """
        metadata: {kept: {type: array, subtype: double, size: 5000}}
        data: {variable: any, small: any, turned: any, middle: any, large: any}
        streams:
          out:
            on_event: save
            file: out.h5
            append: true
            write: [variable, kept, small, turned, middle, large]
        """,
    )
    first = {
        "variable": np.full(5000, 1),
        "kept": np.full(5000, 2),
        "small": np.full(129, 3),
        "turned": np.arange(1, 601).reshape(30, 20).T,
        "middle": np.full(5000, 4),
        "large": np.full(100000, 5),
    }
    wanted = {name: np.multiply.outer([1, 2, 3], values) for name, values in first.items()}
    np.testing.assert_equal(read(tmp_path / "out.h5"), wanted)


def test_text_loses_its_blanks_and_takes_the_declared_size(run, tmp_path):
    run(
        "text",
        """
        metadata: {run: string}
        data:
          sized: {type: string, size: 8}
          chars: {type: array, subtype: char, size: 6}
          open: any
          none: string
          codes: {type: array, subtype: {type: string, size: 3}, size: 2}
          grid: {type: array, subtype: character, size: [3, 2], order: F}
        streams:
          out: {on_event: save, file: '${run}.h5', write: [sized, chars, open, none, codes, grid]}
          in: {file: '${run}.h5', read: sized}
        """,
    )
    got = read(tmp_path / "delta.h5")
    assert (got["sized"], got["open"], got["none"]) == (b"delta", b"delta", b"")
    assert got["chars"].tobytes() == b"delta\0"
    assert got["codes"].tolist() == [b"abc", b"de "]
    assert (got["grid"].shape, got["grid"].tobytes()) == ((2, 3), b"abcde ")


def test_a_descriptor_that_contradicts_the_strategy_writes_nothing(run, tmp_path):
    run(
        "contradictions",
        """
        metadata: {step: int}
        data:
          field: {type: array, subtype: double, size: [3, 4]}
          wave: complex128
          pair: {type: struct, members: [a: int, b: int]}
        streams: {out: {file: out.h5, write: field}}
        """,
    )
    assert not (tmp_path / "out.h5").exists()


def test_the_programs_own_memory_is_lent(run):
    run(
        "addresses",
        """
        metadata: {n: int}
        data: {field: {type: array, subtype: double, size: [$n, 20], order: F}, part: any}
        """,
    )


def test_failures_are_returned_or_logged(run):
    result = run("states", "")
    assert "no transaction is open" in result.stderr
    version = result.stdout.strip()
    assert f"project(Tailrace VERSION {version} " in (ROOT / "CMakeLists.txt").read_text()


BLOCKS = """
metadata:
  first: {type: array, subtype: int, size: 2}
  half: MPI_Comm_f
  colour: int
data:
  rank: {type: int, global: per_rank}
  field:
    type: array
    subtype: integer
    order: F
    size: [6, 7]
    start: [1, 1]
    subsize: [4, 5]
    global: {size: [8, 15], start: $first}
streams:
  out: {on_event: save, file: blocks.h5, write: field}
  in: {on_event: load, file: blocks.h5, read: field}
  halves: {file: 'half${colour}.h5', write: rank, communicator: $half}
"""

MAPPED = """
metadata: {n: int, map: {type: array, subtype: int, size: $n}}
data:
  cells: {type: array, subtype: int, size: $n, order: F, global: {size: [4, 3], map: map, base: 1}}
streams: {out: {file: mapped.h5, write: cells}}
"""


def test_blocks_maps_and_both_kinds_of_communicator(tmp_path):
    (tmp_path / "blocks.yaml").write_text(BLOCKS)
    (tmp_path / "mapped.yaml").write_text(MAPPED)
    launch([BUILD / "bin" / "tailrace-fortran-parallel"], tmp_path, 6)
    whole = 100 * np.arange(15)[:, None] + np.arange(8)
    np.testing.assert_equal(read(tmp_path / "blocks.h5")["field"], whole)
    np.testing.assert_equal(read(tmp_path / "half1.h5")["rank"], [1, 3, 5])
    cells = read(tmp_path / "mapped.h5")["cells"]
    np.testing.assert_equal(cells, 10 * np.arange(1, 13).reshape(3, 4))

    job = Job(tmp_path, ranks=None)
    job.init("""
        data: {field: {type: array, subtype: int, size: [17, 10], start: [1, 1], subsize: [15, 8]}}
        streams: {in: {file: blocks.h5, read: field}}
    """)
    in_c = job.load("field", np.full((17, 10), -1, np.int32))
    job.finalize()
    job.run()
    np.testing.assert_equal(in_c.arrays[0], np.pad(whole, 1, constant_values=-1))


def compile_against_the_install(directory, source):
    (directory / "main.f90").write_text(source)
    query = ["pkg-config", "--cflags", "--libs", "tailrace-fortran"]
    flags = subprocess.check_output(query, text=True).split()
    command = ["mpifort", "main.f90", *flags, "-o", "main"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=120)


@pytest.mark.skipif(SANITIZED, reason="an outside program is not built with the sanitizers")
@pytest.mark.parametrize(
    ("call", "compiles"),
    [
        ('tr_share(io, "a", a(1:3:2), TR_OUT)', True),
        ('tr_share(io, "a", a([1, 3]), TR_OUT)', False),
        ('tr_share(io, "a", 2 * a, TR_OUT)', False),
        ('tr_expose(io, "a", a([1, 3]))', False),
        ('tr_import(io, "a", (a))', False),
    ],
)
def test_the_compiler_refuses_what_it_would_copy(tmp_path, call, compiles):
    source = f"use tailrace\ntype(tr_io) :: io\nreal :: a(3)\ncall {call}\nend\n"
    result = compile_against_the_install(tmp_path, source)
    assert (result.returncode == 0) == compiles, result.stderr
