"""A stream without a reader: its contact file, its port, and what it refuses."""

import pytest
from harness import Job, Status, needs_plugin
from harness.rows import files_in, share_out, strategy

pytestmark = needs_plugin("sst")


def live(file="live", **options):
    options = {"engine": "sst", "interface": "lo"} | options
    return {"file": file, "backend": "adios2", "options": options}


def test_every_step_is_dropped_and_the_stream_is_private(tmp_path):
    job = Job(tmp_path, 2)
    numbered = live("part${step}")
    job.init(strategy(top={"report": "report.json"}, save=live("new/live"), numbered=numbered))
    u = share_out(job, 4)
    job.shell("ls -l /proc/$PPID/fd > fds.before")
    for step in range(5):
        job.write("save", u=u(step))
        job.write("numbered", step=step // 3, u=u(step))
    job.shell("stat -c %a new/live.sst > mode; cat /proc/net/tcp > tcp; ls -l /proc/$PPID/fd > fds")
    job.finalize()
    job.run()
    assert (tmp_path / "mode").read_text() == "600\n"
    assert files_in(tmp_path) == ["fds", "fds.before", "mode", "report.json", "tcp"]
    for stream in job.report()["streams"].values():
        assert stream["count"] == stream["effective"]["dropped_steps"] == 5
    own = set((tmp_path / "fds").read_text().split())
    own -= set((tmp_path / "fds.before").read_text().split())  # MPI has ports too.
    sockets = [line.split() for line in (tmp_path / "tcp").read_text().splitlines()[1:]]
    listening = {row[1][:8] for row in sockets if row[3] == "0A" and f"socket:[{row[9]}]" in own}
    assert listening == {"0100007F"}


def test_other_files_and_running_streams_are_left_alone(tmp_path):
    (tmp_path / "a.sst").write_text("sea surface temperature")
    (tmp_path / "b.tmp").write_text("notes")
    (tmp_path / "stale.sst").write_text("#ADIOS2-SST v0\nof a job that was killed")
    job = Job(tmp_path, 2)
    streams = {"a": live("a"), "b": live("b"), "first": live("stale"), "second": live("$name")}
    streams |= {"lost": live(interface="nowhere0"), "nested": live("b.tmp/live")}
    job.init(strategy(metadata={"name": "string"}, **streams))
    u = share_out(job, 4)()
    job.write("a", u=u, fails=Status.IO, match=["a.sst", "no contact file"])
    job.write("b", u=u, fails=Status.IO, match=["b.tmp", "would overwrite"])
    job.write("nested", u=u, fails=Status.IO, match="b.tmp")
    job.write("lost", u=u, fails=Status.VALUE, match=["no interface 'nowhere0'", " lo"])
    job.write("first", u=u)
    job.write("second", name="stale", u=u, fails=Status.IO, match="a stream that is running")
    job.write("first", u=u)
    job.finalize()
    job.run()
    assert files_in(tmp_path) == ["a.sst", "b.tmp"]
    assert (tmp_path / "a.sst").read_text() == "sea surface temperature"
    assert (tmp_path / "b.tmp").read_text() == "notes"


def test_a_failed_step_leaves_the_stream_usable(tmp_path):
    job = Job(tmp_path, 2)
    table = {"type": "array", "subtype": "int64", "size": [2, 2]}
    write = {"u": None, "step": {"when": "$step = 1", "attributes": {"table": "$table"}}}
    job.init(
        strategy({"table": table}, top={"report": "report.json"}, save=live() | {"write": write})
    )
    u = share_out(job, 4)()
    job.write("save", table=[[1, 2], [3, 4]], step=0, u=u)
    job.write("save", step=1, u=u, fails=Status.VALUE, match="flat list")
    job.write("save", step=2, u=u)
    job.finalize()
    job.run()
    assert job.report()["streams"]["save"]["effective"]["dropped_steps"] == 2


@pytest.mark.parametrize(
    ("stream", "words"),
    [
        (live(parameters={"MarshalMethod": "BP"}), "not an SST parameter that can be set"),
        (live(parameters={"QueueLimit": 0}), "QueueLimit cannot be '0'"),
        (live(parameters={"DataTransport": "pigeon"}), "use WAN, RDMA"),
        (live(queue=3, parameters={"queuelimit": 4}), "set the same thing"),
        (live(timeout=0), "timeout"),
        (live() | {"read": ["u"]}, "cannot read"),
        (live() | {"files": 2}, "cannot split"),
        (live() | {"backend": "sst", "options": {"engine": "BP5"}}, "use `backend: adios2`"),
    ],
)
def test_what_sst_cannot_do_is_refused_at_init(tmp_path, stream, words):
    job = Job(tmp_path, None)
    job.init(strategy(save=stream), fails=Status.STRATEGY, match=words)
    job.run()
