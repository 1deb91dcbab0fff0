"""Darshan logs: real ones, where they are at hand, and ones that the tests write."""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import darshan
import pytest
from darshan_logs import COMMAND, USER, Log

from tailrace_configurator.darshan import child
from tailrace_configurator.darshan.convert import convert_log
from tailrace_configurator.errors import InputError
from tailrace_configurator.workloads.timeline import summarize

SHARED = Path(__file__).parents[3] / "shared/data/darshan"
EXAMPLES = Path(darshan.__file__).parent / "examples/example_logs"
MIB, GIB = 1 << 20, 1 << 30
ROUTE, BINARY = "/api/v1/workloads/from-darshan", {"Content-Type": "application/octet-stream"}


def logged_bytes(path):
    """By Darshan's own Python reader: a file's MPI-IO bytes, or else its POSIX and STDIO bytes."""
    totals = []
    with darshan.DarshanReport(str(path), read_all=False) as report:
        layers = [layer for layer in ("POSIX", "MPI-IO", "STDIO") if layer in report.modules]
        for layer in layers:
            report.mod_read_all_records(layer, dtype="dict")
        for word in ("WRITTEN", "READ"):
            files = {}
            for layer in layers:
                own = Counter()
                for record in report.records[layer]:
                    if not report.name_records[record["id"]].startswith("<STD"):
                        key = f"{layer.replace('-', '')}_BYTES_{word}"
                        own[record["id"], layer == "STDIO"] += int(record["counters"][key])
                files |= +own
            totals.append(sum(files.values()))
    return totals


@pytest.mark.parametrize(
    ("name", "ranks", "scale"),
    [
        ("big-endian-3.1.3", 4, 0.1),
        ("e3sm", 512, 1e-4),
        ("imbalanced-partial", 496, 1e-4),
        ("ior-hdf5", 4, 1),
        ("mpi-io-test-dxt", 32, 0.005),
        ("skew-65536-ranks", 65536, 2e-4),
        ("stdio-only", 1, 1),
    ],
)
def test_a_real_logs_bytes_are_in_its_workload_and_its_replay(
    tailrace, replay, needs_plugin, name, ranks, scale
):
    log = SHARED / f"{name}.darshan"
    if not log.exists():
        pytest.skip("needs ../shared/data/darshan")
    Path("w.yaml").write_text(tailrace("workload", "from-darshan", log).out)
    shown, logged = (
        json.loads(tailrace("workload", "show", "w.yaml", "--json").out),
        logged_bytes(log),
    )
    # IOR reads its one file back, and some of HDF5's headers twice. The replay reads it once.
    expected = [logged[0]] * 2 if name == "ior-hdf5" else logged
    assert [shown["ranks"], shown["bytes_written"], shown["bytes_read"]] == [ranks, *expected]
    assert name != "ior-hdf5" or "of: output" in Path("w.yaml").read_text()
    assert shown["incomplete"] == ("partial" in name)
    assert "/" not in Path("w.yaml").read_text().replace("I/O", "")
    for stream in shown["streams"]:
        needs_plugin(stream["format"])
    outcome = replay("w.yaml", f"--scale={scale}", "--no-sync", "--verify")
    moved = [outcome["bytes_written"], outcome["bytes_read"]]
    assert moved == pytest.approx([size * scale for size in logged], rel=0.01)


def test_reads_that_data_sieving_made_in_macsio_count_only_at_the_posix_layer():
    (log,) = EXAMPLES.glob("*macsio*")
    asked, seen = (summarize(convert_log(log, "", at).workload) for at in ("application", "posix"))
    assert (asked.bytes_written, asked.bytes_read) == (logged_bytes(log)[0], 0)
    assert (seen.bytes_written, seen.bytes_read) == (54_737_540, 39_816_960)


@pytest.fixture
def convert(tmp_path):
    return lambda log: convert_log(log.save(tmp_path / "job.darshan"), "job.darshan")


def test_checkpoints_are_told_from_appended_output_and_no_name_is_kept(convert):
    log, folder = Log(), f"/scratch/{USER}/tokamak"
    for number in range(3):
        log.add("MPI-IO", f"{folder}/restart_{9 + number}.h5", GIB << number, 300 * number + 100)
    log.add("POSIX", f"{folder}/movie.bin", 11 * MIB, 1, 900, rank=0, WRITES=400)
    log.add("POSIX", f"{folder}/mesh.dat", 5 * MIB, 0, read=True)
    log.add("STDIO", "<STDOUT>", 77 * MIB, rank=0)
    converted = convert(log)
    workload = converted.workload
    assert {name: workload.sizes(name) for name in workload.streams} == {
        "input": [5 * MIB],
        "appended": [MIB, 2 * MIB, 4 * MIB, 4 * MIB],
        "checkpoint": [GIB, 2 * GIB, 4 * GIB],
    }
    assert workload.streams["checkpoint"].times == pytest.approx([100, 400, 700], abs=5)
    assert (workload.streams["checkpoint"].format, workload.incomplete) == ("hdf5", False)
    assert "4 events assumed" in workload.assumed[0]
    text = workload.to_yaml() + converted.model_dump_json()
    for secret in (USER, "tokamak", "restart", "movie", "mesh", "4242", "987654", *COMMAND.split()):
        assert secret not in text


def test_sharing_imbalance_and_access_sizes_are_recovered(convert):
    log = Log(ranks=8)
    for rank in range(8):
        log.add("POSIX", f"/s/each.{rank}", (9 if rank == 5 else 1) * MIB, 10, rank=rank)
        log.add("POSIX", f"/s/group.{rank // 4}", MIB, 20, rank=rank, WRITES=8, CONSEC_WRITES=7)
    log.add("POSIX", "/s/one", MIB, 30, WRITES=256, ACCESS1_ACCESS=4096, ACCESS1_COUNT=256)
    found = [
        (s.files, s.imbalance, s.decomposition) for s in convert(log).workload.streams.values()
    ]
    assert found == [("per_rank", 4.5, "block"), (2, 1, "block"), ("shared", 1, "interleaved")]


def test_a_trace_gives_each_state_and_the_decomposition(convert):
    log = Log(ranks=2)
    for rank in range(2):
        log.add("POSIX", "/s/history", 6000, 100, 701, rank=rank, WRITES=6)
        times = enumerate([100, 300, 300.1, 700, 700.1, 700.2])
        log.trace("/s/history", rank, [((2 * i + rank) * 1000, 1000, t, t + 0.1) for i, t in times])
    (stream,) = convert(log).workload.streams.values()
    assert (stream.kind, stream.sizes) == ("append", [2000, 4000, 6000])
    assert stream.times == pytest.approx([100, 300, 700], abs=0.5)
    assert (stream.decomposition, stream.access) == ("interleaved", 1000)


def test_a_heat_map_gives_each_state(convert):
    log = Log(ranks=2).add("POSIX", "/s/history", 12 * MIB, 100, 710, WRITES=60)
    for rank in range(2):
        log.heat(rank, 10, [{10: MIB, 30: 2 * MIB, 70: 3 * MIB}.get(i, 0) for i in range(100)])
    converted = convert(log)
    assert converted.workload.sizes("appended") == [2 * MIB, 4 * MIB, 6 * MIB]
    assert "from the heat map" in converted.notes[0].message


def test_bytes_seen_at_three_layers_count_once_and_the_layer_is_named(convert):
    log = Log().add("POSIX", "/s/out", GIB + 9000).add("MPI-IO", "/s/out", GIB + 4000)
    for name in ("u", "v"):
        log.add("H5D", f"/s/out:/{name}", GIB // 2, of="/s/out", DATATYPE_SIZE=4)
    converted = convert(log)
    (stream,) = converted.workload.streams.values()
    assert (stream.size, stream.variables, stream.element) == (GIB + 4000, 2, "float")
    assert (stream.format, converted.families[0].layer) == ("hdf5", "MPI-IO")


def test_mpiio_over_daos_counts_once(convert):
    log = Log().add("MPI-IO", "/mnt/pool/run/out.h5", GIB).add("DFS", "/run/out.h5", GIB + 100)
    families = convert(log.add("DFS", "/other/out.h5", MIB)).families
    assert {family.layer: family.bytes for family in families} == {"MPI-IO": GIB, "DFS": MIB}


@pytest.mark.parametrize("module", ["POSIX", "STDIO"], ids=["with-records", "without"])
def test_a_partial_log_marks_the_workload_the_replay_and_its_report(tailrace, replay, module):
    log = Log().add("POSIX", "/s/out.h5", MIB)
    log.partial = [module]
    ran = tailrace("workload", "from-darshan", log.save("job.darshan"))
    assert ran.err.startswith("warning: The log is partial")
    Path("w.yaml").write_text(ran.out)
    assert "lower bounds" in tailrace("workload", "show", "w.yaml").out
    assert replay("w.yaml", "--report=r.json")["incomplete"]
    assert "lower bounds" in tailrace("report", "r.json", "--html=r.html").out
    assert "lower bounds" in Path("r.html").read_text()


def test_markers_and_impossible_counts_are_flagged_and_left_out(convert):
    log = Log().add("POSIX", "/s/a", -1).add("POSIX", "/s/b", -(1 << 40))
    unknown = {"WRITES": -1, "SLOWEST_RANK_BYTES": -1, "F_WRITE_TIME": float("nan")}
    converted = convert(log.add("POSIX", "/s/c", MIB, -1, -1, **unknown))
    assert (summarize(converted.workload).bytes_written, converted.workload.incomplete) == (
        MIB,
        True,
    )
    assert "1 byte count went unrecorded" in converted.notes[0].message
    assert "1 impossible byte count" in converted.notes[1].message


def test_newer_modules_are_skipped_and_listed_and_a_job_without_an_end_is_incomplete(convert):
    log = Log(seconds=None).add("POSIX", "/s/a", MIB).add("STDIO", "/s/b", 5)
    log.records["FUTURE"], log.versions["STDIO"] = [b"anything"], 99
    converted = convert(log)
    warnings = " ".join(note.message for note in converted.notes if note.kind == "warning")
    for words in ("never finalised", "STDIO module is damaged or newer", "number 40 is unknown"):
        assert words in warnings
    assert (summarize(converted.workload).bytes_written, converted.workload.incomplete) == (
        MIB,
        True,
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda log: b"", "is empty"),
        (lambda log: log[:600], "is truncated"),
        (lambda log: log[:-1], "is truncated"),
        (lambda log: bytes(1400) + log[1400:], "never finalised"),
        (lambda log: b"# darshan log version: 3.41\n" * 99, "not a Darshan log"),
        (lambda log: b"\x1f\x8b" + log, "gunzip it"),
        (lambda log: b"9.00" + log[4:], "from a newer Darshan"),
        (lambda log: Log().add("STDIO", "<STDOUT>", 9).save("x").read_bytes(), "records no I/O"),
    ],
)
def test_a_bad_log_gets_a_plain_message(tailrace, damage, message):
    log = Log().add("POSIX", "/s/a", MIB).save("job.darshan")
    log.write_bytes(damage(log.read_bytes()))
    ran = tailrace("workload", "from-darshan", log)
    assert (ran.status, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert ran.err.startswith("tailrace: job.darshan ") and message in ran.err


def test_the_server_outlives_a_crash_of_the_reader(client, tmp_path, monkeypatch):
    log = Log().add("POSIX", "/s/a", MIB).save(tmp_path / "job.darshan").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(child, "READER", [sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"])
        for _ in range(3):
            crashed = client.post(ROUTE, content=log, headers=BINARY)
            assert (crashed.status_code, "crashed" in crashed.json()["message"]) == (422, True)
    assert client.post(ROUTE, content=log, headers=BINARY).json()["summary"]["bytes_written"] == MIB


@pytest.mark.large
def test_a_log_with_damaged_bytes_gives_a_workload_or_a_message(tmp_path):
    sound, chance = next(EXAMPLES.glob("*macsio*")).read_bytes(), random.Random(1)
    for _ in range(30):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
        (tmp_path / "log").write_bytes(damaged)
        try:
            assert summarize(
                convert_log(tmp_path / "log", "log", timeout_seconds=120).workload
            ).files
        except InputError as error:
            assert str(error).startswith("log ")
