"""What `async: thread` and `async: server` both promise.

The driver calls plain MPI_Init, so all of this runs without MPI's thread support.
"""

import numpy as np
import pytest
from harness import CLUSTER, SANITIZED, Status, has_plugin

from .crew import Crew, field, stored

MIB = 1 << 20
SLOW = "pwrite64:delay_enter=10ms"


@pytest.fixture(params=["thread", "server"])
def mode(request):
    return request.param


def test_each_step_keeps_its_values_though_storage_is_slow_and_the_buffer_is_wiped(tmp_path, mode):
    job = Crew(tmp_path, mode)
    history = {"on_event": "go", "write": ["step", "field"], "file": "all.h5", "async": mode}
    job.start({"file": "${step}.h5"}, streams={"history": history | {"append": {"key": "step"}}})
    job.split((30, 41))
    for step in range(6):
        job.step(step)
    job.finalize()
    job.run(wrap=job.injecting(SLOW))
    for step in range(6):
        assert np.array_equal(stored(tmp_path / f"{step}.h5"), field(job.shape, step))
    assert np.array_equal(stored(tmp_path / "all.h5"), [field(job.shape, s) for s in range(6)])
    out = job.report()["streams"]["out"]
    assert (out["count"], out["bytes"]) == (6, 6 * (30 * 41 * 8 + 4))
    assert out["effective"]["async"] == mode
    assert out["effective"]["path"] == "direct"
    assert out["seconds"]["background"] > 0


def test_a_full_stage_waits_and_an_oversized_step_still_arrives(tmp_path, mode):
    job = Crew(tmp_path, mode)
    stream = {"file": "all.h5", "append": True, "exists": "replace"}
    job.start(
        {"file": "${step}.h5", "rearrange": {"buffer": "256KiB"}},
        top={"staging": {"memory": "3MiB"}},
        streams={"small": {"on_event": "go", "write": ["step"], "async": mode} | stream},
    )
    shapes = [(256, 512)] * 8 + [(1024, 1024), (256, 512)]
    for step, shape in enumerate(shapes):
        job.split(shape)
        job.step(step)
    job.finalize()
    job.run(wrap=job.injecting(SLOW))
    for step, shape in enumerate(shapes):
        assert np.array_equal(stored(tmp_path / f"{step}.h5"), field(shape, step))
    assert list(stored(tmp_path / "all.h5", "step")) == list(range(10))
    assert 0 < job.report()["staging"]["peak_bytes"] <= 3 * MIB


def test_every_node_makes_its_staging_directory_and_drains_it(tmp_path, mode):
    job = Crew(tmp_path, mode, clients=1, nodes=2)
    staging = {"memory": "300KiB", "dir": "node${tr.node}/stage"}
    job.start({"file": "${step}.h5", "rearrange": {"buffer": "256KiB"}}, top={"staging": staging})
    job.split((256, 512))
    for step in range(3):
        job.step(step)
    job.finalize()
    job.run(wrap=job.injecting("pwrite64:delay_enter=30ms"))
    for step in range(3):
        assert np.array_equal(stored(tmp_path / f"{step}.h5"), field(job.shape, step))
    assert [list((tmp_path / f"node{n}/stage").iterdir()) for n in (0, 1)] == [[], []]
    assert job.report()["staging"]["spilled_bytes"] > 0


def test_a_read_waits_for_earlier_writes(tmp_path, mode):
    job = Crew(tmp_path, mode)
    back = {"on_event": "back", "read": ["field"], "file": "all.h5", "record": -1}
    job.start({"file": "all.h5", "append": True}, streams={"back": back})
    job.split((8, 9))
    reads = []
    for step in range(3):
        job.step(step)
        reads.append(job.read("back", field=job.part(99))["field"])
    job.finalize()
    job.run(wrap=job.injecting(SLOW))
    for step, read in enumerate(reads):
        for number, rank in enumerate(job.clients):
            assert np.array_equal(read.arrays[rank], job.part(step)(number))


@pytest.mark.parametrize("fault", ["fdatasync:error=ENOSPC", "fdatasync:error=EDQUOT"])
def test_a_failure_after_the_call_returned_is_reported_and_costs_nothing_else(
    tmp_path, mode, fault
):
    (tmp_path / "1.h5").write_bytes(b"the last run's")
    job = Crew(tmp_path, mode)
    safe = {"on_event": "safe", "write": ["step"], "file": "safe.h5", "async": mode}
    job.start({"file": "${step}.h5", "durable": True}, streams={"safe": safe})
    job.split((16, 16))
    job.step(1)
    reason = "No space left" if "ENOSPC" in fault else "quota"
    job.flush(fails=Status.IO, match=["1.h5", reason])
    job.event("safe")
    job.flush()
    job.step(2)
    job.finalize(fails=Status.IO, match=["2.h5", reason])
    job.run(wrap=job.injecting(fault))
    assert (tmp_path / "1.h5").read_bytes() == b"the last run's"
    assert sorted(path.name for path in tmp_path.glob("*.h5*")) == ["1.h5", "safe.h5"]
    assert stored(tmp_path / "safe.h5", "step") == 1
    assert job.report()["streams"]["out"]["count"] == 0


def test_a_failed_append_names_its_record(tmp_path):
    job = Crew(tmp_path, "thread")
    job.start({"file": "out.h5", "append": True})
    job.split((256, 256))
    for step in range(3):
        job.step(step)
    job.flush()
    job.call("limit", number=(3 << 19) + (1 << 17))
    job.step(3)
    job.flush(fails=Status.IO, match="record 3 of out.h5")
    job.finalize()
    job.run()
    assert list(stored(tmp_path / "out.h5", "step")) == [0, 1, 2]


def test_overlapping_boxes_are_refused_by_the_call_itself(tmp_path, mode):
    job = Crew(tmp_path, mode)
    job.start({"file": "out.h5"})
    job.split((4, 6))
    job.metadata(at=lambda rank: [0, 2 * rank])
    job.step(0, fails=Status.VALUE, match=["overlap", "0 and 1"])
    job.split((4, 6))
    job.step(1)
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "out.h5"), field((4, 6), 1))


def test_an_exported_buffer_is_written(tmp_path, mode):
    job = Crew(tmp_path, mode)
    rows = {"type": "array", "subtype": "double", "size": 65536, "global": "concatenate"}
    job.start({"file": "out.h5", "write": ["rows"]}, top={"data": {"rows": rows}})
    with job.transaction("go"):
        job.call("export", "rows", lambda rank: np.arange(65536.0) + 65536 * rank)
    job.finalize()
    job.run(wrap=job.injecting(SLOW))
    assert np.array_equal(stored(tmp_path / "out.h5", "rows"), np.arange(2 * 65536.0))
    if mode == "thread" and not CLUSTER:  # There the pieces are too small to be left in place.
        assert job.report()["staging"]["peak_bytes"] == 0


def test_every_backend_and_setting_comes_back(tmp_path, mode):
    settings = {
        "a.h5": {"path": "library"},
        "b.h5": {"compress": {"codec": "deflate"}},
        "c.h5": {"files": "per_node"},
        "d.h5": {"transport": "mpiio"},
        "e.nc": {"backend": "pnetcdf"},
        "f.nc": {"backend": "netcdf"},
        "g.bin": {"backend": "mpiio"},
        "h.bp": {"backend": "adios2"},
    }
    settings = {file: s for file, s in settings.items() if has_plugin(s.get("backend", "hdf5"))}
    streams = {}
    for file, setting in settings.items():
        name, both = file[0], {"file": file, "backend": setting.get("backend", "hdf5")}
        streams[name] = {"on_event": "go", "write": ["field"], "append": True, "async": mode}
        streams[name] |= both | setting
        streams[f"read_{name}"] = {"on_event": name, "read": ["field"], "record": 1} | both
    job = Crew(tmp_path, mode, nodes=2)
    job.start({"backend": "null"}, streams=streams)
    job.split((12, 23))
    for step in range(3):
        job.step(step)
    reads = {file: job.read(file[0], field=job.part(99))["field"] for file in settings}
    job.finalize()
    job.run()
    for file, read in reads.items():
        for number, rank in enumerate(job.clients):
            assert np.array_equal(read.arrays[rank], job.part(1)(number)), file
    effective = {file: job.report()["streams"][file[0]]["effective"] for file in settings}
    reasons = {"a.h5": "library path", "d.h5": "MPI-IO", "h.bp": "library path"}
    for file, facts in effective.items():
        reason = reasons.get(file) if mode == "thread" else None
        assert facts["async"] == ("off" if reason else mode), file
        note = facts.get("notes", {}).get("async")
        assert reason in note if reason else note is None, file


@pytest.mark.skipif(SANITIZED, reason="sanitizers hold freed memory")
def test_many_steps_take_no_more_memory_or_files(tmp_path, mode):
    job = Crew(tmp_path, mode)
    job.start({"file": "out.h5"})
    job.split((8, 8))
    usages = []
    for step in range(400):
        job.step(step)
        if step in (199, 399):
            job.flush()
            usages.append(job.usage())
    job.finalize()
    # Memory follows the longest backlog so far, so stalls fill the queue before each measurement.
    job.run(wrap=job.injecting("/^rename:delay_enter=300ms:when=10+100"))
    (memory, files), (later_memory, later_files) = (usage.arrays[0] for usage in usages)
    assert later_files == files
    assert later_memory < memory + MIB
