"""From tr_init to tr_finalize: the strategy, `on_error`, the log and the report."""

import numpy as np
import pytest
from harness import Job, Status
from harness.rows import files_in, share_out, stored, strategy, values


def test_every_rank_gets_the_strategys_errors_and_one_prints_them(tmp_path):
    job = Job(tmp_path, 3)
    text = "data: {x: duble}\nstreams:\n  out: {write: x, file: x.h5, compresion: zstd}\n"
    job.init(text, fails=Status.STRATEGY, match=[":1:11:", "'double'", ":3:31:", "'compress'"])
    job.call("init", "absent.yaml", fails=Status.STRATEGY, match="absent.yaml")
    job.init({"logging": {"file": "/dev/null/log"}}, fails=Status.IO, match="/dev/null/log")
    job.init("")
    job.finalize()
    assert job.run().stderr.count("compresion") == 1


def test_rank_zeros_environment_chooses_the_strategy_that_only_it_reads(tmp_path):
    (tmp_path / "data.yaml").write_text("data: {x: {type: int, global: per_rank}}")
    site = "\ufeffinclude: data.yaml\r\nstreams: {out: {write: x, file: x.h5}}\r\n"
    (tmp_path / "site.yaml").write_bytes(site.encode())
    job = Job(tmp_path, 2)
    job.call("init", "ignored.yaml")
    job.expose("x", lambda rank: 5 + rank)
    job.finalize()
    job.run(wrap={0: ["env", "TAILRACE_STRATEGY=site.yaml"], 1: ["env", "TAILRACE_STRATEGY=no"]})
    assert list(stored(tmp_path / "x.h5", "x")) == [5, 6]


@pytest.mark.parametrize("ranks", [None, 2])
def test_on_error_abort_ends_the_job_with_the_message(tmp_path, ranks):
    job = Job(tmp_path, ranks)
    job.init(strategy(top={"on_error": "abort", "logging": "off"}, save={"file": "u.h5"}))
    last = (ranks or 1) - 1
    job.expose("u", values(2), on=[last])
    after = job.call("barrier")
    result = job.run(dies=True)
    assert result.returncode != 0 and not after.statuses
    assert "'count' was never exposed" in result.stderr


def test_the_log_has_levels_and_may_be_a_file_a_rank(tmp_path):
    job = Job(tmp_path, 2)
    for level in "info", "warn", "error", "off":
        logging = {"level": level, "file": f"logs/{level}-${{tr.rank}}"}
        stream = {"file": "u.h5", "layout": {"stripe_count": 2}}
        job.init(strategy(top={"logging": logging}, save=stream))
        u = share_out(job, 2)
        for _ in range(2):
            job.write("save", u=u())
        job.event("save", fails=Status.VALUE)
        job.call("reclaim", "u", on=[1], fails=Status.STATE)
        job.finalize()
    assert job.run().stderr == ""
    logs = {file.name: file.read_text().splitlines() for file in (tmp_path / "logs").iterdir()}
    warning, wrote, wrote_again, error = logs["info-0"]
    assert warning.startswith("[tailrace 0] warning: 'save': `layout` did not take effect")
    assert wrote == wrote_again == "[tailrace 0] stream 'save' wrote u.h5"
    assert error.startswith("[tailrace 0] error: stream 'save': 'u'")
    assert [logs[f"{level}-0"] for level in ("warn", "error", "off")] == [
        [warning, error],
        [error],
        [],
    ]
    assert logs["info-1"] == ["[tailrace 1] error: 'u' is not shared; end each share exactly once"]


def test_the_report_counts_what_moved_and_says_what_took_effect(tmp_path):
    job = Job(tmp_path, 6, nodes=2)
    hints = {"cb_buffer_size": 65536, "no_such_hint": 'a "b"'}
    job.init(
        strategy(
            top={"report": "out/report.json"},
            save={"write": {"step": {}, "u": {"type": "float"}}, "file": "u.h5"},
            hinted={
                "file": "h.h5",
                "path": "library",
                "hints": hints,
                "rearrange": {"io_ranks": 2},
            },
            posix={"file": "p.h5", "hints": hints, "rearrange": {"io_ranks": 9}},
            load={"read": "u", "file": "u.h5"},
            idle={"file": "idle.h5"},
        )
    )
    u = share_out(job, 5)
    for event in "save", "save", "hinted", "posix":
        job.write(event, step=1, u=u())
    job.event("save", fails=Status.VALUE)
    job.read("load", u=u())
    job.expose("tempreature", 1.0)
    job.expose("only on rank 5 é", 1.0, on=[5])
    job.finalize()
    job.run()
    report = job.report("out/report.json")
    assert (report["tailrace_report"], report["ranks"], report["nodes"]) == (1, 6, 2)
    assert report["metadata"]["step"] == [1]
    assert "MPI" in report["mpi"] and report["checkpoints"] == {}
    assert "tempreature" in report["undeclared"] and report["never_fired"] == ["idle"]
    save, hinted, posix, load, idle = report["streams"].values()
    assert [(s["count"], s["bytes"]) for s in (save, load, idle)] == [(2, 248), (1, 120), (0, 0)]
    phases = [save["seconds"][key] for key in ("plan", "create", "rearrange", "write", "close")]
    assert min(phases) > 0 and max(phases) <= save["seconds"]["blocked"] <= report["seconds"]
    assert save["requested"] == {"on_event": ["save"], "file": "u.h5"}
    assert save["effective"]["library"].startswith("HDF5 ")
    assert [s["effective"]["path"] for s in (save, hinted)] == ["direct", "library"]
    assert save["effective"]["rearrange"]["buffer"] == 4 << 20
    assert hinted["requested"]["hints"]["no_such_hint"] == 'a "b"'
    assert hinted["effective"]["hints"]["cb_buffer_size"] == "65536"
    assert hinted["effective"]["hints"].get("no_such_hint", "unknown") == "unknown"
    assert posix["effective"]["transport"] == "posix" and "hints" not in posix["effective"]
    assert posix["effective"]["notes"].keys() == {
        "rearrange.io_ranks",
        *(f"hints.{h}" for h in hints),
    }
    assert posix["effective"]["rearrange"]["io_ranks"] == 6


def test_a_report_that_cannot_be_written_fails_finalize_but_not_the_output(tmp_path):
    job = Job(tmp_path, 2)
    job.init(strategy(top={"report": "u.h5/report.json"}, save={"file": "u.h5", "append": True}))
    u = share_out(job, 2)
    for step in range(2):
        job.write("save", u=u(step))
    job.call("share", "u", u(), number=2)
    job.finalize(fails=Status.IO, match=["the report", "u.h5/report.json"])
    assert "'u' is still shared at tr_finalize" in job.run().stderr
    assert files_in(tmp_path) == ["u.h5"]
    assert np.array_equal(stored(tmp_path / "u.h5"), [values(4, 0), values(4, 1)])


def test_a_serial_program_writes_and_reads_without_mpi(tmp_path):
    job = Job(tmp_path, None)
    job.init(
        strategy(
            top={"report": "report.json"},
            save={"file": "u.h5", "transport": "mpiio", "hints": {"cb_nodes": 2}},
            library={"file": "l.h5", "path": "library", "append": True},
            load={"read": "u", "file": "l.h5", "record": 1},
        )
    )
    u = share_out(job, 3)
    for step, event in enumerate(["save", "library", "library"]):
        job.write(event, u=u(step))
    read = job.read("load", u=u())["u"]
    job.finalize()
    job.run()
    assert np.array_equal(stored(tmp_path / "u.h5"), values(3, 0))
    assert np.array_equal(read.arrays[0], values(3, 2))
    report = job.report()
    assert (report["ranks"], report["mpi"]) == (1, "none")
    assert report["streams"]["save"]["effective"]["notes"]["transport"] == "MPI is not running"
