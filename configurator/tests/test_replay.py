"""Real replays on two ranks. Sizes are taken from the files, not from what the command says."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean

import pytest

from tailrace_configurator.workloads.library import load_workload

SAMPLE = Path(__file__).parent / "data/workload-1.yaml"
MIB = 1 << 20


def save(name, text):
    Path(name).write_text(text)
    return name


def workload(streams, keys=""):
    return save("w.yaml", f"tailrace_workload: 1\nranks: 2\n{keys}\nstreams: {streams}\n")


def files(outcome, stream):
    return sorted(Path(outcome["directory"], "data", stream).iterdir())


@pytest.mark.parametrize("backend", ["hdf5", "typhonio"])
@pytest.mark.parametrize(
    ("name", "scale"),
    [("run-a", 0.002), ("run-b", 0.002), ("run-c", 0.001), ("run-d", 0.002), ("run-e", 0.002)],
)
def test_the_published_runs_give_their_sizes(replay, needs_plugin, name, scale, backend):
    needs_plugin(backend)
    options = ["--keep", "--no-sync"]
    if backend == "typhonio":
        # Each state has about 28 kB of headers, for which the smallest must have room.
        scale = max(scale, 130e3 / min(load_workload(name).sizes("visualization")))
        strategy = save("s.yaml", f"streams: {{any: {{backend: {backend}}}}}")
        options += ["--strategy", strategy, "--verify"]
    outcome, run = replay(name, f"--scale={scale}", *options), load_workload(name)
    pairs = zip(files(outcome, "checkpoint"), run.sizes("checkpoint"), strict=True)
    errors = [abs(file.stat().st_size / (size * scale) - 1) for file, size in pairs]
    assert fmean(errors) <= 0.001 and max(errors) <= 0.01
    (frames,) = files(outcome, "visualization")
    assert frames.stat().st_size == pytest.approx(
        sum(run.sizes("visualization")) * scale, rel=0.005 if backend == "hdf5" else 0.015
    )
    shown = outcome["fidelity"]
    assert [row["events"] for row in shown] == [len(run.sizes(stream)) for stream in run.streams]
    assert shown[1]["max_error"] == pytest.approx(max(errors))
    shutil.rmtree("d")


def test_a_job_script_plays_the_events_in_order_without_python(tailrace, needs_plugin):
    needs_plugin("trace")
    options = ["--dir=my $dir", "--ranks=1", "--scale=1e-4", "--no-sleep", "--no-sync", "--script"]
    script = tailrace("replay", "run-d", *options).out
    (folder,) = Path("my $dir").iterdir()
    with (folder / "strategy.yaml").open("a") as strategy:
        strategy.write("plugins: {trace: {}}\n")
    ran = subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=120)
    assert ran.returncode == 0, ran.stderr
    events = re.findall(r"named event: (v|c)", ran.stdout + ran.stderr)
    assert "".join(events) == "v" * 21 + "c" + "v" * 53 + "c" + "v" * 42 + "c"
    assert not (folder / "data").exists()
    assert "116" in tailrace("report", folder / "report.json").out


@pytest.mark.parametrize(
    ("site", "lines"),
    [
        ("lumi", ["#SBATCH --ntasks=64", "\nsrun "]),
        ("polaris", ["#PBS -l select=2:mpiprocs=32", "\nmpiexec "]),
    ],
)
def test_a_job_script_is_for_the_sites_scheduler(tailrace, site, lines):
    ran = tailrace("replay", "run-a", "--dir=d", "--scale=1e-4", f"--site={site}", "--script")
    assert all(line in ran.out for line in lines), ran.out


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_kind_of_stream_verifies_and_moves_its_volume_on_any_rank_count(replay, ranks):
    outcome = replay(SAMPLE, f"--ranks={ranks}", "--scale=0.5", "--verify")
    assert (outcome["ranks"], outcome["verified"]) == (ranks, True)
    assert outcome["bytes_written"] == pytest.approx((700_000 + 3.25 * MIB) / 2, rel=1e-3)
    assert outcome["bytes_read"] == pytest.approx(0.75 * MIB, rel=1e-3)
    assert outcome["reads_maybe_cached"]


@pytest.mark.parametrize("backend", ["pnetcdf", "netcdf", "mpiio", "adios2", "sionlib", "typhonio"])
def test_every_kind_of_stream_verifies_with_each_backend(replay, needs_plugin, backend):
    needs_plugin(backend)
    strategy = save("s.yaml", f"streams: {{any: {{backend: {backend}}}}}")
    outcome = replay(SAMPLE, "--strategy", strategy, "--verify")
    assert outcome["bytes_written"] == pytest.approx(700_000 + 3.25 * MIB, rel=1e-3)


def test_typhonio_states_keep_their_own_sizes(replay, needs_plugin):
    needs_plugin("typhonio")
    streams = "{a: {kind: append, at: [1, 2, 3], sizes: [8000, 800, 80000], format: typhonio}}"
    outcome = replay(workload(streams, "steps: 3"), "--keep", "--verify")
    with pytest.importorskip("h5py").File(files(outcome, "a")[0]) as file:
        stored = [file[f"state_{k:06d}/mesh_0/v0/TIO_DATA"].nbytes for k in range(3)]
    assert stored == [8000, 800, 80000]


def test_a_scale_too_small_for_the_formats_headers_draws_a_note(replay):
    outcome = replay(workload("{a: {size: 1000, with_headers: true}}"))
    assert outcome["fidelity"][0]["file_bytes"] > 1250
    assert any("hdf5's headers do not fit" in note for note in outcome["notes"])


def test_the_decomposition_does_not_change_the_file(replay):
    h5py = pytest.importorskip("h5py")
    same = "size: 96KiB, variables: 3, element: float"
    streams = (
        f"{{a: {{{same}, kind: append, decomposition: irregular, access: 40}}, "
        f"b: {{{same}, decomposition: interleaved, access: 64, imbalance: 1.5, files: per_rank}}}}"
    )
    values = []
    for ranks in (1, 3):
        outcome = replay(workload(streams, "steps: 2"), f"--ranks={ranks}", "--keep")
        with h5py.File(files(outcome, "a")[0]) as a, h5py.File(files(outcome, "b")[0]) as b:
            assert (list(a), a["v2"].shape, a["v2"].dtype) == (["v0", "v1", "v2"], (2, 8192), "f4")
            assert b["v0"].shape[1] == pytest.approx(16 * ranks, rel=0.15)
            values.append((a["v2"][:].tobytes(), b["v1"][:].tobytes()[:32_000]))
    assert values[0] == values[1]
    assert len(set(values[0][0])) == 256


def test_a_format_that_cannot_split_a_file_still_gives_each_rank_its_own(replay, needs_plugin):
    needs_plugin("pnetcdf")
    streams = "{a: {size: 1MiB, files: per_rank, format: pnetcdf}, b: {kind: read, of: a}}"
    outcome = replay(workload(streams), "--keep", "--verify")
    assert [file.name for file in files(outcome, "a")] == ["a_000000.0.nc", "a_000000.1.nc"]
    assert outcome["bytes_written"] == outcome["bytes_read"] == MIB


def test_verification_notices_a_wrong_value(tailrace, mpi):
    options = ["--dir=d", "--ranks=2", "--verify", "--script"]
    script = tailrace("replay", workload("{a: {size: 1MiB, variables: 2}}"), *options).out
    (reading,) = Path("d").glob("*/verify.yaml")
    reading.write_text(reading.read_text().replace("as: v1", "as: v0"))
    ran = subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=120)
    assert ran.returncode and "element 0 of v1 is not what was written" in ran.stderr


@pytest.mark.parametrize(("name", "scale"), [("popd", 1e-4), ("geos5", 1e-4), ("ior", 1 / 128)])
def test_the_other_shipped_workloads_replay(replay, needs_plugin, name, scale):
    run = load_workload(name)
    needs_plugin(next(iter(run.streams.values())).format)
    if name == "geos5":
        name = save("w.yaml", run.model_copy(update={"steps": 1}).to_yaml())
        scale *= 50
    for row in replay(name, f"--scale={scale}", "--verify", "--no-sync")["fidelity"]:
        assert row["events"] == row["expected_events"]
        assert row["bytes"] == pytest.approx(row["expected_bytes"], rel=0.005)


def test_data_compresses_as_the_workload_says(replay):
    streams = "{plain: {size: 2MiB}, smooth: {size: 2MiB, compressibility: 5}}"
    strategy = save("s.yaml", "streams: {any: {compress: zstd}}")
    outcome = replay(workload(streams), "--strategy", strategy, "--keep")
    ratios = [2 * MIB / files(outcome, name)[0].stat().st_size for name in ("plain", "smooth")]
    assert ratios == pytest.approx([1, 5], rel=0.1)


def test_weak_scaling_keeps_a_ranks_volume_and_time_is_scaled(tailrace, mpi):
    name = workload("{a: {size: 1MiB}}", "steps: 2\ncompute: 1h")
    options = ["--dir=d", "--ranks=3", "--weak", "--time-scale=1e-5", "--json"]
    outcome = json.loads(tailrace("replay", name, *options).out)
    assert outcome["bytes_written"] == 3 * MIB
    assert outcome["seconds"]["sleep"] >= 0.072


def test_the_time_counts_the_drain_and_the_sync(replay):
    strategy = save("s.yaml", "streams: {fields: {async: thread}}")
    outcome = replay("interleaved", "--scale=0.1", "--strategy", strategy, "--report=r.json")
    times = outcome["seconds"]
    assert min(times["blocked"], times["drain"], times["sync"]) > 0
    assert times["io"] == pytest.approx(times["blocked"] + times["drain"] + times["sync"])
    assert outcome["write_bandwidth"] == pytest.approx(outcome["bytes_written"] / times["io"])
    assert json.loads(Path("r.json").read_text())["streams"]["fields"]["count"] == 2


def test_only_its_own_files_are_removed_even_when_it_fails(tailrace, mpi):
    Path("d/data").mkdir(parents=True)
    for name in ("d/strategy.yaml", "d/data/a.h5"):
        save(name, "mine")
    arguments = ["replay", workload("{a: {size: 1MiB}}"), "--dir=d"]
    assert "1 of 1" in tailrace(*arguments).out
    save("s.yaml", "streams: {a: {rearrange: {io_ranks: 2, stride: 9}}}")
    failed = tailrace(*arguments, "--strategy=s.yaml")
    assert failed.status == 1 and "stride" in failed.err
    assert {str(p): p.read_text() for p in Path("d").rglob("*") if p.is_file()} == {
        "d/strategy.yaml": "mine",
        "d/data/a.h5": "mine",
    }


def test_a_terminated_replay_stops_its_ranks_and_cleans_up(tailrace, mpi):
    name = workload("{a: {size: 1MiB, first: 0}}", "compute: 50s")
    command = [sys.executable, "-m", "tailrace_configurator", "replay", name, "--dir=d"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(Path().glob("d/*/data/a/a_000000.h5")):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, list(Path("d").iterdir())) == (143, [])


def test_a_replay_that_does_not_fit_is_refused_with_a_scale_that_does(tailrace):
    ran = tailrace("replay", workload("{a: {size: 900PB}}"), "--dir=d")
    assert (ran.status, list(Path("d").iterdir())) == (1, [])
    scale = re.search(r"free; use --scale (\S+),", ran.err)[1]
    assert tailrace("replay", "w.yaml", "--dir=d", f"--scale={scale}", "--script").status == 0


def test_a_missing_launcher_is_named(tailrace):
    ran = tailrace("replay", "interleaved", "--dir=d", "--launcher=no-such-launcher -x")
    assert "no-such-launcher is not on PATH" in ran.err
