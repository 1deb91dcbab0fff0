"""Unchanged programs under tailrace-run."""

import os
import shutil
import struct
import sys

import h5py
import numpy as np
import pytest
from harness import BUILD, CLUSTER, launch, preload
from harness.launch import is_mpich

BIN = BUILD / "bin"
ALL = {"TAILRACE_SERVE": "all"}
WHOLE = np.arange(512 * 128, dtype="f8")
one_node = pytest.mark.skipif(bool(CLUSTER), reason="it needs one node's coherent cache")


def passed(stream):
    return {key: size for key, size in stream["effective"].get("passed_bytes", {}).items() if size}


def built(name):
    if not (BIN / name).exists():
        pytest.skip(f"{name} is not built")
    return BIN / name


@pytest.mark.parametrize(("ranks", "nodes"), [(2, None), (3, None), (4, 2)])
def test_random_collective_calls_give_the_right_bytes(unchanged, streams, tmp_path, ranks, nodes):
    (tmp_path / "s.yaml").write_text(
        "file_rules: {small: {match: '*[05].bin', rearrange: {buffer: 4KiB, domains: cyclic}}}"
    )
    seeds = 100 * ranks, 100 * ranks + (6 if CLUSTER else 20)
    how = {"ranks": ranks, "nodes": nodes, "options": ["--strategy", "s.yaml"], "timeout": 300}
    unchanged(BIN / "mpiio-random-calls", *seeds, env=ALL, **how)
    assert len(streams()) == 4
    assert all(stream["bytes"] > 0 and not passed(stream) for stream in streams().values())


@one_node
@pytest.mark.parametrize("env", [ALL, {}], ids=["all", "default"])
def test_random_calls_give_the_real_statuses(unchanged, tmp_path, env):
    command = BIN / "mpiio-random-calls", 0, 20, "independent"
    unchanged(*command, folder="real", served=False)
    unchanged(*command, folder="ours", env=env)
    for real in (tmp_path / "real").iterdir():
        assert (tmp_path / "ours" / real.name).read_bytes() == real.read_bytes()


@one_node
def test_the_report_says_what_was_passed_on_and_why(scenario, streams, tmp_path):
    scenario("reasons")
    found = {name.rstrip("*.bin") if "*" in name else name[:-4]: s for name, s in streams().items()}
    assert not passed(found.pop("served"))
    assert len(found) == 10
    for reason, stream in found.items():
        assert passed(stream) == {reason: stream["bytes"]}
    for name in "served", "hint", "atomic", "moved", "independent":
        assert np.array_equal(np.fromfile(tmp_path / f"{name}.bin"), WHOLE)
    assert (tmp_path / "unreachable.bin").stat().st_size == 0


@one_node
def test_sizes_pointers_short_reads_and_errors_are_the_real_ones(scenario, streams, tmp_path):
    if not is_mpich():
        pytest.skip("Open MPI 4.1 itself takes negative offsets, and misreads at a file's end")
    real = scenario("edges", folder="real", served=False)
    assert scenario("edges", folder="ours", env=ALL).stdout == real.stdout != ""
    assert np.array_equal(np.fromfile(tmp_path / "ours/left_open.bin"), WHOLE)
    assert list(passed(streams("ours")["a.bin (read)"])) == ["end_of_file"]
    assert streams("ours")["left_open.bin"]["bytes"] == WHOLE.nbytes


def test_threads_may_write_different_files_at_once(scenario, streams):
    scenario("threads")
    assert streams()["t*.bin"]["bytes"] == 30 * WHOLE.nbytes
    assert not passed(streams()["t*.bin"])


def test_a_repeated_view_keeps_its_plan(scenario, streams, tmp_path):
    scenario("repeated")
    stream = streams()["a.bin"]
    assert (stream["count"], stream["effective"]["rearrange"]["plans_built"]) == (5, 1)
    assert np.array_equal(np.fromfile(tmp_path / "a.bin"), np.tile(WHOLE, 5))


@one_node
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_failed_write_is_repeated_by_the_real_mpi_and_a_sync_reaches_the_disk(
    scenario, streams, tmp_path
):
    trace = ["strace", "-o", "trace", "-P", tmp_path / "a.bin"]
    scenario("plain", wrap={0: trace})
    assert "fdatasync(" in (tmp_path / "trace").read_text()
    (tmp_path / "a.bin").unlink()
    scenario("plain", wrap={0: [*trace, "-e", "inject=pwrite64:error=EIO:when=1"]})
    assert np.array_equal(np.fromfile(tmp_path / "a.bin"), WHOLE)
    assert passed(streams()["a.bin"]) == {"unreachable": WHOLE.nbytes}


@one_node
def test_new_files_get_the_rule_but_the_programs_hints_win(scenario, tmp_path):
    (tmp_path / "lustre").mkdir()
    (tmp_path / ".job/layouts").mkdir(parents=True)
    (tmp_path / "s.yaml").write_text(
        "file_rules: {all: {match: '*.bin', layout: {stripe_count: 4}, "
        "hints: {cb_buffer_size: 65536}}}"
    )
    env = preload("lustre_mock") | {"ROMIO_FSTYPE_FORCE": "ufs:", "OMPI_MCA_io": "^ompio"}
    scenario("layouts", options=["--strategy", "s.yaml"], env=env)
    assert sorted(os.listdir(tmp_path / "lustre")) == ["hinted.bin", "ruled.bin"]
    for name, stripes in ("ruled", 4), ("hinted", 2):
        file = tmp_path / f"lustre/{name}.bin"
        layout = (tmp_path / ".job/layouts" / str(file.stat().st_ino)).read_bytes()
        assert struct.unpack_from("H", layout, 28) == (stripes,)
        assert np.array_equal(np.fromfile(file), WHOLE)


def test_h5py(scenario, streams, tmp_path):
    if not h5py.get_config().mpi:
        pytest.skip("h5py is serial")
    scenario("hdf5")
    with h5py.File(tmp_path / "a.h5") as file:
        assert all(np.array_equal(file[name][:].ravel(), WHOLE) for name in ("plain", "chunked"))
    for stream in streams().values():
        assert stream["bytes"] - sum(passed(stream).values()) == 2 * WHOLE.nbytes


@pytest.mark.parametrize("library", ["pnetcdf", "netcdf"])
def test_netcdf_programs(unchanged, streams, tmp_path, library):
    netcdf = pytest.importorskip("netCDF4")
    unchanged(built(f"bench-fields_{library}"), "mib=2", "file=a.nc", "split=fast", "repeats=1")
    with netcdf.Dataset(tmp_path / "a.nc") as file:
        assert np.array_equal(file["f0"][:].ravel(), np.arange(1 << 18))
    assert streams()["a.nc"]["bytes"] - sum(passed(streams()["a.nc"]).values()) == 2 << 20


def test_both_fortran_modules(unchanged, streams, tmp_path):
    unchanged(built("mpiio-columns"))
    for name in "old.bin", "new.bin":
        assert np.array_equal(np.fromfile(tmp_path / name, "i4"), np.arange(100000))
        assert (streams()[name]["bytes"], passed(streams()[name])) == (400000, {})


@one_node
@pytest.mark.parametrize("first", [True, False])
def test_a_profiler_sees_the_programs_calls_in_either_order(unchanged, streams, first):
    libraries = [BUILD / "preload/mpiio-profiler.so", BUILD / "lib/libtailrace_preload.so"]
    env = {"LD_PRELOAD": ":".join(map(str, libraries if first else libraries[::-1]))}
    command = BIN / "mpiio-random-calls", 1, 2
    alone = unchanged(*command, served=False, env={"LD_PRELOAD": str(libraries[0])})
    both = unchanged(*command, served=False, env=env | ALL | {"TAILRACE_REPORT": "io.json"})
    assert both.stdout.count("profiled") == alone.stdout.count("profiled") > 0
    assert (streams()["*.bin"]["bytes"] > 0, passed(streams()["*.bin"])) == (True, {})


def test_other_programs_and_mistakes(tmp_path):
    def run(*words):
        env = {"LD_PRELOAD": ""}
        return launch([BIN / "tailrace-run", *words], tmp_path, env=env, check=False)

    done = run("--report", "io.json", "sh", "-c", "echo --pio $0; exit 7", "a b")
    assert (done.returncode, done.stdout, os.listdir(tmp_path)) == (7, "--pio a b\n", [])
    assert (run().returncode, run("--what", "x").returncode) == (125, 125)
    done = run("./absent")
    assert (done.returncode, "cannot run ./absent: No such file" in done.stderr) == (127, True)


def test_a_bad_strategy_stops_the_job_at_once(unchanged, tmp_path):
    (tmp_path / "s.yaml").write_text("file_rules: {a: {match: '*', layuot: {}}}")
    done = unchanged(BIN / "mpiio-random-calls", 0, 1, options=["--strategy=s.yaml"], check=False)
    assert done.returncode != 0
    assert "s.yaml:1:" in done.stderr
    assert "layout" in done.stderr
    assert os.listdir(tmp_path) == ["s.yaml"]


@one_node
def test_the_report_becomes_advice_and_a_workload_that_replays(scenario, tmp_path):
    from tailrace_configurator.reports.run import parse_report
    from tailrace_configurator.reports.suggestions import suggestions
    from tailrace_configurator.workloads.model import Workload

    def tailrace(*words):
        return launch([sys.executable, "-m", "tailrace_configurator", *words], tmp_path).stdout

    scenario("reasons")
    report = parse_report((tmp_path / "io.json").read_text(), "io.json")
    atomic = report.streams["atomic.bin"]
    slow = atomic.model_copy(update={"seconds": atomic.seconds.model_copy(update={"blocked": 9})})
    advice = suggestions(report.model_copy(update={"streams": {"atomic.bin": slow}}))
    assert [each.cause for each in advice] == [
        "512 KiB (100%) went to the real MPI, as the file was in atomic mode."
    ]
    assert "served.bin" in tailrace("report", "io.json")
    (tmp_path / "w.yaml").write_text(tailrace("workload", "from-report", "io.json"))
    workload = Workload.from_yaml((tmp_path / "w.yaml").read_text(), "w.yaml")
    served = workload.streams["served_bin"]
    assert (served.total, served.decomposition, served.access) == (WHOLE.nbytes, "interleaved", 512)
    assert workload.streams["one_rank_bin"].files == "per_rank"
    tailrace("replay", "w.yaml", "--dir", "replay", "--no-sleep", "--report", "replayed.json")
    replayed = parse_report((tmp_path / "replayed.json").read_text(), "replayed.json")
    assert replayed.streams["served_bin"].bytes == WHOLE.nbytes
