"""Sessions, transactions, errors, MPI and installation."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import ROOT, launch, needs_plugin

STRATEGY = """
metadata: {n: int}
data: {x: {type: array, subtype: float, size: [$n, 2]}}
streams:
  out: {on_event: save, write: x, file: x.h5}
  in: {on_event: load, read: x, file: x.h5}
report: report.json
"""


def test_a_session_from_a_file(tailrace):
    Path("é.yaml").write_text(STRATEGY)
    with tailrace.init(Path("é.yaml")) as io:
        with pytest.raises(tailrace.DataError, match="'n' was never exposed"):
            io.describe("x")
        io.expose("n", 3)
        assert io.describe("x") == ((3, 2), np.float32)
        with io.access("n") as n:
            assert n == 3
        back = np.zeros(*io.describe("x"))
        with pytest.raises(tailrace.NotFoundError, match=r"x\.h5"), io.transaction("load"):
            io.import_("x", back)
        with io.transaction("save"):
            io.expose("x", [[1, 2], [3, 4], [5, 6]])
        io.flush()
        with io.shared("x", back, tailrace.IN):
            io.event("load")
        assert back.sum() == 21
        with pytest.raises(tailrace.StateError, match="not shared"):
            io.reclaim("x")
        io.expose("undeclared", np.float16(1))
    assert Path("report.json").exists()
    io.finalize()
    with pytest.raises(tailrace.StateError, match="finalized"):
        io.event("save")
    with pytest.raises(tailrace.StrategyError, match="did you mean 'data'"):
        tailrace.init(text="dta: {}")


def test_an_exception_in_a_transaction_stores_nothing(tailrace):
    with tailrace.init(text=STRATEGY) as io:
        io.expose("n", 1)
        with pytest.raises(ZeroDivisionError), io.transaction("save"):
            io.expose("x", [[1, 2]])
            raise ZeroDivisionError
        assert not Path("x.h5").exists()
        with io.transaction("save"):
            io.expose("x", [[1, 2]])
    assert Path("x.h5").exists()


@needs_plugin("pycall")
def test_a_hook_runs_in_the_programs_interpreter(tailrace, monkeypatch):
    main, seen = sys.modules["__main__"], []
    monkeypatch.setattr(main, "seen", seen, raising=False)
    monkeypatch.setattr(main, "n", "the program's", raising=False)
    code = "seen += [n, tailrace.current()]"
    with tailrace.init(
        text=f"{{data: {{n: int}}, plugins: {{pycall: {{on_data: {{n: '{code}'}}}}}}}}"
    ) as io:
        io.expose("n", 4)
    assert (seen, main.n) == ([4, io], "the program's")


PARALLEL = """
import numpy as np, pytest, tailrace
from mpi4py import MPI

STRATEGY = '''
metadata: {n: int, c_half: MPI_Comm, f_half: MPI_Comm_f, colour: int}
data:
  rows: {type: array, subtype: int64, size: $n, global: concatenate}
  rank: {type: int, global: per_rank}
streams:
  all: {on_event: save, write: rows, file: rows.h5}
  c: {write: rank, file: 'c$colour-half.h5', communicator: $c_half}
  f: {write: rank, file: 'f$colour-half.h5', communicator: $f_half}
'''
with tailrace.init(comm=MPI.COMM_WORLD, text=STRATEGY) as io:
    rank = io.comm.rank
    assert io.comm == MPI.COMM_WORLD
    io.expose("n", rank)
    with io.transaction("save"):
        io.expose("rows", np.full(rank, rank))

    # One rank's wrong array, or its exception, is an error on all of them.
    with pytest.raises(tailrace.DataError, match="mask"), io.transaction("save"):
        io.expose("rows", (np.ma if rank == 1 else np).zeros(rank, np.int64))
    kind = KeyError if rank == 2 else tailrace.DataError
    with pytest.raises(kind, match="lost"), io.transaction("save"):
        io.expose("rows", np.zeros(rank, np.int64))
        if rank == 2:
            raise KeyError("lost")

    half = io.comm.Split(rank % 2)
    for name, value in dict(c_half=half, f_half=half, colour=rank % 2, rank=rank).items():
        io.expose(name, value)
"""


def test_mpi4py(tmp_path):
    command = [sys.executable, "-m", "mpi4py", "-c", PARALLEL]
    launch(command, tmp_path, 3, env={"MPI4PY_RC_INITIALIZE": "1"})
    for path, name, wanted in [
        ("rows.h5", "rows", [1, 2, 2]),
        ("c0-half.h5", "rank", [0, 2]),
        ("f1-half.h5", "rank", [1]),
    ]:
        with h5py.File(path) as file:
            assert list(file[name]) == wanted


def test_a_communicator_may_be_an_element_or_a_member(tmp_path):
    (tmp_path / "io.yaml").write_text("""
metadata:
  teams: {type: array, subtype: MPI_Comm_f, size: 2}
  model: {type: struct, members: [id: int, comm: MPI_Comm_f]}
data: {rank: {type: int, global: per_rank}}
streams:
  element: {write: rank, file: all.h5, communicator: '$teams[1]'}
  member: {write: rank, file: 'own${model.id}.h5', communicator: $model.comm}
""")
    code = """
import numpy as np, tailrace
from mpi4py import MPI
with tailrace.init("io.yaml", MPI.COMM_WORLD) as io:
    alone, rank = MPI.COMM_SELF.py2f(), io.comm.rank
    io.expose("teams", np.int32([alone, MPI.COMM_WORLD.py2f()]))
    io.expose("model", np.array((rank, alone), [("id", "i4"), ("comm", "i4")]))
    io.expose("rank", rank)
"""
    launch([sys.executable, "-c", code], tmp_path, 2, env={"MPI4PY_RC_INITIALIZE": "1"})
    for name, ranks in {"all.h5": [0, 1], "own0.h5": [0], "own1.h5": [1]}.items():
        with h5py.File(tmp_path / name) as file:
            assert list(file["rank"]) == ranks


def test_an_exception_on_one_rank_ends_the_job(tmp_path):
    code = """
import tailrace
from mpi4py import MPI
with tailrace.init(text="", comm=MPI.COMM_WORLD) as io:
    1 / io.comm.rank
"""
    options = {"env": {"MPI4PY_RC_INITIALIZE": "1"}, "check": False}
    assert launch([sys.executable, "-c", code], tmp_path, 2, **options).returncode == 1


@pytest.mark.parametrize("checks", ["0", "1"])
@pytest.mark.parametrize(("then", "alone"), [("io.comm.Barrier()", True), ("pass", False)])
def test_an_exit_on_one_rank_ends_the_job_only_if_others_go_on(tmp_path, then, alone, checks):
    code = f"""
import sys, tailrace
from mpi4py import MPI
tailrace._mpi.EXIT_GRACE_SECONDS = {0.2 if alone else 60}
with tailrace.init(text="report: report.json", comm=MPI.COMM_WORLD) as io:
    if io.comm.rank == 1:
        sys.exit(3)
    {then}
"""
    options = {"env": {"MPI4PY_RC_INITIALIZE": "1", "TAILRACE_CHECK": checks}, "check": False}
    ended = launch([sys.executable, "-c", code], tmp_path, 2, **options)
    assert ended.returncode == 3
    assert (tmp_path / "report.json").exists() != alone


def test_the_structs_are_those_of_the_headers(tailrace, tmp_path):
    library = tailrace._library
    structs = {"tr_error": library.Failure} | {
        f"tr_{name.lower()}": getattr(library, name)
        for name in ["Options", "Buffer", "Axis", "Member", "Type", "Value"]
    }
    facts = {f"TR_{item.name}": item.value for item in library.Kind}
    facts |= {f"TR_{name}": int(mode) for name, mode in library.Mode.__members__.items()}
    for name in ["MAX_DIMS", "DEVICE", "BUFFER_STRIDED", "BUFFER_TEMPORARY", "BUFFER_OWN_TYPE"]:
        facts[f"TR_{name}"] = getattr(library, name)
    for name, struct in structs.items():
        facts[f"sizeof({name})"] = ctypes.sizeof(struct)
        for field, _ in struct._fields_:
            facts[f"offsetof({name}, {field})"] = getattr(struct, field).offset
    checks = "".join(f'_Static_assert({fact} == {value}, "");\n' for fact, value in facts.items())
    (tmp_path / "facts.c").write_text("#include <tailrace.h>\n" + checks)
    subprocess.run(["mpicc", "-fsyntax-only", "facts.c"], check=True, timeout=60)
    assert library.lib.tr_version().decode() == tailrace.__version__


def test_an_mpi4py_for_another_mpi_is_refused(tmp_path):
    code = (
        "import tailrace; from mpi4py import MPI;"
        "MPI.Get_library_version = lambda: 'Other MPI v1.2, package: 3';"
        "tailrace.init(text='', comm=MPI.COMM_WORLD)"
    )
    printed = launch([sys.executable, "-c", code], tmp_path, check=False).stderr
    assert "StateError: mpi4py uses 'Other MPI v1.2', but Tailrace was built with '" in printed


def test_without_a_library_of_its_own_the_package_asks_the_loader(tmp_path):
    shutil.copytree(ROOT / "core/bindings/python/src", "site")
    code = (
        "import sys, tailrace; tailrace.init(text='').finalize(); print(tailrace.__file__);"
        "assert not {'mpi4py', 'tailrace_configurator'} & set(sys.modules)"
    )
    result = launch([sys.executable, "-c", code], tmp_path, env={"PYTHONPATH": "site"})
    assert result.stdout.startswith(str(tmp_path / "site"))
    lost = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": "site", "LD_LIBRARY_PATH": ""},
        capture_output=True,
        text=True,
    )
    assert "add its directory to LD_LIBRARY_PATH" in lost.stderr
