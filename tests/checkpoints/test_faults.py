"""Storage that fails: a full disk, and each system call in turn on one rank."""

import random
import re
import shutil
from collections import Counter

import pytest
from checkpoints.support import App, saves, tool
from harness import Status

KEYS = {"partner": 1, "erasure": {"group": 2}, "shared": 1, "keep": 1}
SIZE = {"nodes": 2, "whole": 4, "width": 20_000}  # Large enough for O_DIRECT.
THREADS_OWN = {"pwrite64", "pread64", "fdatasync", "fsync", "fallocate", "rename", "mkdir"}


@pytest.mark.parametrize("background", ["off", "thread"])
@pytest.mark.parametrize("level", [{"partner": 1}, {"local": 0, "shared": 1}])
def test_a_full_disk_is_an_error_and_the_previous_checkpoint_survives(tmp_path, background, level):
    app = App(tmp_path, nodes=2, whole=4, width=2000)
    app.start(background=background, keep=1, **level)
    app.save(1)
    app.flush()
    app.call("limit", number=20_000, on=[1] if "partner" in level else None)
    app.save(2, fails=...)
    save, flush = app.steps[-1], app.flush(fails=...)
    app.call("limit", number=0)
    app.restore(1)
    app.save(3)
    app.restore(3)
    app.finalize()
    app.run()
    [failed] = [step for step in (save, flush) if any(step.statuses.values())]
    assert set(failed.statuses.values()) == {Status.IO}
    assert "save 2" in failed.messages[0]
    assert "too large" in failed.messages[0]
    assert app.report()["checkpoints"]["state"]["count"] == 2
    assert saves(tmp_path / ("node1" if "partner" in level else "shared")) == [3]


def attempt(directory, place, work, rank, *tracing):
    """Save or restore in a copy of `saved`, with one rank traced. True if that went well."""
    shutil.copytree(directory / "saved", directory / place)
    app = App(directory, **SIZE)
    app.start(place, {"report": "report.json"}, **KEYS, background=work.replace("restore", "off"))
    before = len(app.steps)
    if work == "restore":
        shutil.rmtree(directory / place / "node1")
        got = app.read("restore", step=0, field=app.blank, fails=...)
    else:
        app.save(2, fails=...)
        app.flush(fails=...)
    app.finalize(fails=...)  # MPI's start-up varies, so a fault may slip into the report.
    app.run(wrap={rank: ["strace", "-ffy", "-s0", "-o", directory / f"{place}.trace", *tracing]})
    for step in app.steps[before:]:
        assert len(set(step.statuses.values())) == len(set(step.messages.values())) == 1, tracing
    well = not any(step.statuses[0] for step in app.steps)
    for own in range(2) if well and work == "restore" else []:
        assert (got["field"].arrays[own] == app.field(1, own, -7)).all(), tracing
    return well


def calls_of(directory, work, rank):
    """Those on the checkpoint's files, as (name, n) for a thread's n-th of that name."""
    attempt(directory, "traced", work, rank, "-e", "trace=%file,%desc")
    calls = set()
    for trace in directory.glob("traced.trace.*"):
        counts, lines = Counter(), trace.read_text().splitlines()
        for line in lines:
            name = line.partition("(")[0]
            counts[name] += 1
            # strace counts for each thread, and would also fail the main thread's start-up.
            if re.search(r"traced(/|>|\")", line) and ("execve" in lines[0] or name in THREADS_OWN):
                calls.add((name, counts[name]))
    return sorted(calls)


def fail_calls(directory, work, rank, sample=None):
    app = App(directory, **SIZE)
    app.start("saved", **KEYS)
    app.save(1)
    app.finalize()
    app.run()
    calls = calls_of(directory, work, rank)
    if work == "thread":
        calls = [(name, n) for name, n in calls if name != "pread64" or n > 8]  # The loader's.
    assert {"openat", "pwrite64", "fdatasync", "rename"} <= {name for name, _ in calls}
    app, places, failed = App(directory, **SIZE), [], 0
    for name, n in random.Random(rank).sample(calls, sample or len(calls)):
        places.append(f"{name}{n}")
        inject = ["-e", f"trace={name}", "-e", f"inject={name}:error=EIO:when={n}"]
        well = attempt(directory, places[-1], work, rank, *inject)
        failed += any("INJECTED" in t.read_text() for t in directory.glob(f"{places[-1]}.trace.*"))
        app.start(places[-1], **KEYS)
        app.restore(1 if work == "restore" else 2 if well else {1, 2})
        app.save(3)
        app.restore(3)
        app.finalize()
    app.run(timeout=900)
    for place in places:
        assert tool(directory, "verify", place).returncode == 0, place
        assert [len(saves(directory / place / d)) for d in ("node0", "node1", "shared")] == [1] * 3
    # MPI's start-up varies by a call or two, so the last of a kind may not be reached.
    assert failed >= max(1, len(places) - 2)
    print(f"{failed} calls were failed")


@pytest.mark.parametrize(("work", "rank"), [("off", 0), ("thread", 1), ("restore", 1)])
def test_a_few_system_calls_fail(tmp_path, work, rank):
    fail_calls(tmp_path, work, rank, sample=3)


@pytest.mark.large
@pytest.mark.parametrize(("work", "rank"), [("off", 0), ("off", 1), ("thread", 1), ("restore", 1)])
def test_each_system_call_fails_in_turn(tmp_path, work, rank):
    fail_calls(tmp_path, work, rank)
