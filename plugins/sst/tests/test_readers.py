"""Readers that come late, leave, die or stall, none of which may hold the job up for long."""

import numpy as np
import pytest
from harness import Job, needs_plugin
from harness.rows import share_out, strategy, values

pytestmark = needs_plugin("sst")
large = pytest.mark.large


class Simulation:
    def __init__(self, directory, count=4, ranks=2, stream=(), **options):
        self.job, self.step, self.size = Job(directory, ranks), 0, count * ranks
        options = {"engine": "sst", "interface": "lo"} | options
        live = {"file": "live", "backend": "adios2", "options": options} | dict(stream)
        self.job.init(strategy(top={"report": "report.json"}, live=live))
        self.u = share_out(self.job, count)

    def write(self, steps=1):
        for _ in range(steps):
            self.job.write("live", step=self.step, u=self.u(self.step))
            self.step += 1

    def finish(self):
        """Returns the number of dropped steps."""
        self.job.finalize()
        self.job.run(timeout=60)
        self.report = self.job.report()["streams"]["live"]
        assert self.report["count"] == self.step
        assert not (self.job.directory / "live.sst").exists()
        return self.report["effective"]["dropped_steps"]

    def seen_by(self, reader, **how):
        for got in reader.steps(**how):
            assert np.array_equal(got["u"], values(self.size, got["number"]))
        return reader.numbers(**how)


def test_readers_come_late_leave_die_and_come_back(tmp_path, readers):
    write = {"u": {"attributes": {"units": "K", "tags": ["a", "bc"]}}}
    run = Simulation(tmp_path, stream={"write": write, "attributes": {"step": "$step"}})
    leaves = readers.start(late=True, limit=2)
    dies = readers.start(late=True, limit=1, then="SIGKILL")
    stays = readers.start(late=True)
    run.write(2)
    leaves.join(run.job)
    run.write(3)
    leaves.reach(run.job, "closed")
    run.write()
    dies.join(run.job)
    run.write(2)
    dies.reach(run.job, 1)
    run.write()
    stays.join(run.job)
    run.write(2)
    stays.reach(run.job, 1)
    run.write()
    assert run.finish() == 12 - 5
    assert run.seen_by(leaves) == [3, 4]
    assert run.seen_by(dies, ended=False) == [7]
    assert run.seen_by(stays) == [10, 11]
    for got in leaves.steps() + stays.steps():
        assert got["attributes"] == {"step": got["number"], "u/units": "K", "u/tags": ["a", "bc"]}


def test_a_slow_reader_misses_the_steps_that_find_the_queue_full(tmp_path, readers):
    run = Simulation(tmp_path, wait_for_readers=1, queue=3)
    reader = readers.start(limit=1, then="pause")
    run.write()
    reader.reach(run.job, 1)
    run.write(6)
    run.job.shell("touch reader0.resume")
    reader.reach(run.job, 4)
    run.write()
    assert run.finish() == 3
    assert run.seen_by(reader) == [0, 1, 2, 3, 7]


@pytest.mark.parametrize("then", ["pause", pytest.param("SIGSTOP", marks=large)])
def test_finalize_ends_although_a_reader_keeps_its_steps(tmp_path, readers, then):
    run = Simulation(tmp_path, wait_for_readers=1, timeout="1s")
    reader = readers.start(limit=1, then=then)
    run.write()
    reader.reach(run.job, 1)
    run.write(4)
    assert run.finish() == 4
    assert 1 <= run.report["seconds"]["close"] < 5
    assert run.seen_by(reader, ended=False) == [0]


@large
def test_the_default_timeout_is_ten_seconds(tmp_path, readers):
    run, reader = Simulation(tmp_path), readers.start(late=True, limit=1, then="SIGSTOP")
    run.write()
    reader.join(run.job)
    run.write(2)
    reader.reach(run.job, 1)
    run.write(3)
    assert run.finish() == 5
    assert 10 <= run.report["seconds"]["close"] < 15


@large
@pytest.mark.parametrize("then", ["SIGSTOP", "SIGKILL"])
def test_a_reader_that_fails_while_it_fetches_a_large_step(tmp_path, readers, then):
    run = Simulation(tmp_path, 4_000_000, wait_for_readers=1, timeout="2s")
    reader = readers.start(limit=1, then=f"while {then}")
    run.write()
    reader.reach(run.job, 1)
    run.write(4)
    assert run.finish() == 4
    assert run.report["seconds"]["blocked"] - run.report["seconds"]["create"] < 10
    assert run.seen_by(reader, ended=False) == [0]


@large
@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_a_reader_that_fails_while_it_joins_leaves_room_for_the_next(tmp_path, readers, signal):
    run = Simulation(tmp_path, timeout="2s")
    fails, works = readers.start(late=True), readers.start(late=True)
    run.write()
    fails.join(run.job)
    fails.signal(run.job, signal)
    run.write(3)
    works.join(run.job)
    run.write(3)
    assert run.finish() == 5
    assert run.seen_by(works) == [5, 6]


@large
def test_blocking_loses_no_step_and_counts_each_once_for_two_readers(tmp_path, readers):
    parameters = {"QueueFullPolicy": "Block", "queuelimit": 1, "RendezvousReaderCount": 2}
    run = Simulation(tmp_path, ranks=3, parameters=parameters)
    slow, fast = readers.start(limit=1, then="pause"), readers.start()
    run.write()
    run.job.shell("(sleep 1; touch reader0.resume) &")
    run.write(30)
    assert run.finish() == 0
    assert run.seen_by(slow) == run.seen_by(fast) == list(range(31))


@large
def test_a_blocked_job_goes_on_when_its_reader_dies(tmp_path, readers):
    run = Simulation(tmp_path, wait_for_readers=1, when_full="block")
    reader = readers.start(limit=1, then="pause")
    run.write()
    reader.reach(run.job, 1)
    run.job.shell(f"(sleep 1; kill -KILL {reader.process.pid}) &")
    run.write(5)
    assert run.finish() == 5


@large
def test_memory_is_bounded_while_a_reader_stalls(tmp_path, readers):
    run = Simulation(tmp_path, 500_000, wait_for_readers=1, timeout="2s")
    reader = readers.start(limit=1, then="pause")
    run.write()
    reader.reach(run.job, 1)
    run.write(4)
    before = run.job.usage()
    run.write(20)
    after = run.job.usage()
    assert run.finish() == 24
    for rank in range(2):
        assert after.arrays[rank][0] - before.arrays[rank][0] < 3 * 4_000_000


@large
@pytest.mark.parametrize("seed", range(3))
def test_readers_that_die_and_stop_at_any_moment(tmp_path, readers, seed):
    random = np.random.default_rng(seed)
    run = Simulation(tmp_path, 2000, timeout="0.5s")
    started = [readers.start(late=True) for _ in range(5)]
    last = readers.start(late=True)
    run.write()
    for reader in started:
        run.job.shell(f"until [ -e {reader.name}.ready ]; do sleep 0.02; done")
        signal, delay = random.choice(["KILL", "STOP"]), random.uniform(0, 0.08)
        pid = reader.process.pid
        run.job.shell(
            f"touch {reader.name}.go; (sleep {delay}; kill -{signal} {pid}; sleep 0.7; "
            f"kill -KILL {pid} 2>&-; touch {reader.name}.dead) &"
        )
        for _ in range(10):
            run.job.shell("sleep 0.005")
            run.write(5)
        reader.reach(run.job, "dead")
    last.join(run.job)
    run.write(2)
    assert run.finish() < run.step
    assert run.seen_by(last)[-1] == run.step - 1


@large
@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_a_reader_that_fails_before_its_first_step(tmp_path, readers, signal):
    run, reader = Simulation(tmp_path, timeout="1s"), readers.start(late=True)
    run.write()
    reader.join(run.job)
    run.write()
    reader.signal(run.job, signal)
    run.write(20)
    assert run.finish() == 22
    assert run.report["seconds"]["blocked"] < 8


@large
def test_two_readers_with_one_identity_in_evpath_get_their_own_data(tmp_path, readers):
    """That is made from the sum of the process id and the second in which a reader opens."""
    run = Simulation(tmp_path, ranks=3, timeout="2s")
    lower, higher = readers.start(late=True), readers.start(late=True)
    apart = higher.process.pid - lower.process.pid
    if not 0 < apart < 20:
        pytest.skip("the readers' process ids are too far apart")
    run.write()
    for reader in lower, higher:
        reader.reach(run.job, "ready")
    run.job.shell("until date +%N | grep -q '^[12]'; do sleep 0.02; done")
    run.job.shell(f"touch {higher.name}.go; sleep {apart}")
    lower.join(run.job)
    run.write(3)
    assert run.finish() == 2
    assert run.seen_by(lower) == run.seen_by(higher) == [2, 3]
