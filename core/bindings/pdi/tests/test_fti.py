"""PDI's former fti plugin."""

import shutil

import numpy as np
import pytest
from harness import Job, Memory, Status, gpu

INI = """\
\ufeff[Basic]\r
Head = 0\r
Ckpt_dir = "node"  ; on each node\r
glbl_dir=shared # for all\r
ckpt_l1 = 30\r
group_size = 2\r
keep_last_ckpt = {keep}\r
"""
FILE = """
metadata: {n: int, comm: MPI_Comm}
data:
  x: {type: array, subtype: double, size: $n}
  step: int
  x_bytes: long
  status: int
  head: int
  sent: int
  dir: {type: array, subtype: char, size: 16}
plugins:
  mpi:
  fti:
    config_file: fti.ini
    communicator: comm
    init_on: start
    dataset: {0: step, 7: {name: x, size: x_bytes}}
    checkpoint: {L1_on: one, L2_on: two, L3_on: three, L4_on: [four]}
    recover_on: recover
    snapshot_on: snapshot
    recover_var: {on_event: recover_step, var: 0}
    send_file:
      on_event: send
      file: {src: $dir/log, dest: 'log$FTI_COMM_WORLD_rank', status: sent}
    status: status
    head: head
    stage_dir: dir
"""


def run(tmp_path, keep, nodes=1):
    (tmp_path / "fti.ini").write_text(INI.format(keep=keep), newline="")
    job = Job(tmp_path, ranks=2, nodes=nodes)
    job.init(FILE)
    job.metadata(n=lambda r: r + 1)
    return job


def save(job, event, step):
    job.write(event, step=step, x=lambda r: np.full(r + 1, step + r / 2))


def restore(job, event):
    return job.read(event, step=-1, x=lambda r: np.zeros(r + 1))


def values(step):
    return [array.tolist() for array in step.arrays.values()]


def test_a_restart_learns_its_status_and_sizes_then_restores(tmp_path):
    job = run(tmp_path, keep=1)
    fresh, head = job.load("status", -1), job.load("head", -1)
    early = restore(job, "snapshot")
    save(job, "four", 1)
    save(job, "one", 2)
    job.finalize()
    job.init(FILE)
    job.metadata(n=lambda r: r + 1)
    pending, size = job.load("status", -1, on=[1]), job.load("x_bytes", np.int64(-1))
    part, whole = restore(job, "recover_step"), restore(job, "snapshot")
    again, done = restore(job, "snapshot"), job.load("status", -1)
    job.finalize()
    job.run()
    assert values(fresh) == values(head) == values(done) == [0, 0]
    assert (values(pending), values(size)) == ([1], [8, 16])
    assert (values(part["step"]), values(part["x"])) == ([2, 2], [[0], [0, 0]])
    assert values(whole["x"]) == [[2], [2.5, 2.5]]
    assert values(early["step"]) == values(again["step"]) == [-1, -1]

    shutil.rmtree(tmp_path / "node")
    job = run(tmp_path, keep=0)
    older = restore(job, "recover")
    save(job, "one", 3)
    job.finalize()
    job.init(FILE)
    afresh = job.load("status", -1)
    job.finalize()
    job.run()
    assert (values(older["x"]), values(afresh)) == ([[1], [1.5, 1.5]], [0, 0])
    assert not [*tmp_path.glob("node/*"), *tmp_path.glob("shared/*")]


@pytest.mark.parametrize(("event", "piece"), [("two", "copy-*"), ("three", "parity-*")])
def test_each_event_saves_at_its_level(tmp_path, event, piece):
    job = run(tmp_path, keep=1, nodes=2)
    save(job, event, 5)
    job.shell("rm node/*/data-1")
    restored = restore(job, "recover")
    job.finalize()
    job.run()
    assert values(restored["x"]) == [[5], [5.5, 5.5]]
    assert list(tmp_path.glob(f"node/*/{piece}")) and not list(tmp_path.glob("shared/*"))


def test_a_restore_fails_on_all_ranks_if_a_shared_dataset_is_out_of_reach(tmp_path):
    job = run(tmp_path, keep=1)
    save(job, "one", 5)
    job.on_gpu("x", memory=Memory.TOO_SHORT, on=[1])
    job.read("recover", step=-1, x=lambda r: np.zeros(r + 1), fails=Status.VALUE, match="'x'")
    job.on_gpu("x")
    restored = restore(job, "recover")
    job.finalize()
    job.run(env=gpu("cuda"))
    assert values(restored["x"]) == [[5], [5.5, 5.5]]


def test_staging_and_refusals(tmp_path):
    job = run(tmp_path, keep=0)
    with job.transaction("send"):
        job.call("exchange", "dir", np.zeros(16, np.uint8))
        job.shell("echo 0 > node/stage-0/log; echo 1 > node/stage-1/log")
    sent = job.load("sent", -1)
    job.write("one", step=1, fails=Status.VALUE, match="fti_7")
    job.finalize()
    for right, wrong, words in [
        ("recover_on: recover", "recover_on: one", "already has a role"),
        ("recover_on", "recover_om", "did you mean 'recover_on'"),
        ("var: 0", "var: 1", "add it to `dataset`"),
        ("fti.ini", "absent.ini", "absent.ini"),
    ]:
        job.init(FILE.replace(right, wrong), fails=Status.STRATEGY, match=words)
    job.run()
    assert values(sent) == [3, 3]
    assert [(tmp_path / f"log{rank}").read_text() for rank in (0, 1)] == ["0\n", "1\n"]
