"""Bad pointers and a failing driver are errors on all ranks, and the handle stays usable."""

import h5py
import numpy as np
import pytest
from harness import Job, Memory, Status, gpu

STRATEGY = """
logging: 'off'
metadata: {n: int, map: {type: array, subtype: int64, size: 4}}
data:
  step: int
  a: {type: array, subtype: double, size: $n, global: concatenate}
  same: {type: array, subtype: double, size: 3}
  halo: {type: array, subtype: double, size: 4, global: {size: [3], map: map}}
  text: string
streams:
  out: {on_event: save, write: [step, a, same], file: a.h5, append: {key: step}}
  in: {on_event: load, read: {a: {}, same: {}, halo: {as: same}}, file: a.h5, record: -1}
  peek: {on_event: peek, when: '$a[0] > 0', write: a, file: b.h5}
checkpoints:
  state: {data: [a], save_on: keep, restore_on: restore, levels: {local: {dir: saved}}}
"""


def start(tmp_path, vendor):
    job = Job(tmp_path, 2, env=gpu(vendor))
    job.init(STRATEGY)
    job.metadata(n=2, map=[2, 0, 2, 1])
    return job


def save(job, step, **how):
    a = np.float64([step, 1])
    job.write("save", step=step, a=lambda rank: a + rank, same=np.float64([5, 6, 7]), **how)
    return job.steps[-1]


def records(tmp_path):
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["a"][:].tolist() == [[s, 1, s + 1, 2] for s in file["step"]]
        return list(file["step"])


@pytest.mark.parametrize("vendor", ["cuda", "hip", "hip5"])
def test_bad_pointers(tmp_path, vendor):
    job = start(tmp_path, vendor)
    job.on_gpu("a", memory=Memory.FREED, on=[1])
    save(job, 1, fails=Status.VALUE, match=["'a'", "neither host nor GPU memory", "freed"])
    job.on_gpu("a", memory=Memory.TOO_SHORT, on=[1])
    save(
        job,
        2,
        fails=Status.VALUE,
        match=["'a'", "0 to 16 of its allocation on GPU 1, which has 15"],
    )
    job.on_gpu("n", memory=Memory.FREED)
    job.expose("n", 2, fails=Status.VALUE, match="neither host nor GPU", on=[1])
    job.on_gpu("*")
    job.metadata(n=2)
    save(job, 3)
    job.finalize()
    job.run()
    assert records(tmp_path) == [3]


def test_what_cannot_be_done_with_gpu_memory_is_refused(tmp_path):
    job = start(tmp_path, "cuda")
    job.on_gpu("*")
    job.call("share", "text", "abc", number=2, fails=Status.VALUE, match="text in GPU memory")
    job.call("export", "a", np.zeros(2), fails=Status.VALUE, match="cannot free it")
    job.call("share", "a", np.zeros(2), number=2)
    job.call("release", "a", fails=Status.VALUE, match="reclaimed but not freed")
    job.metadata(n=2**17 + 1)
    job.write("peek", a=np.ones(2**17 + 1), fails=Status.VALUE, match="all of them would be copied")
    job.finalize()
    job.run()
    assert not list(tmp_path.glob("*.h5"))


def test_an_export_without_a_handle_leaves_gpu_memory_alone(tmp_path):
    job = Job(tmp_path, 1, env=gpu("cuda"))
    job.on_gpu("*")
    job.call("export", "a", np.zeros(2), fails=Status.STATE, match="handle or the name is NULL")
    job.run()


def inject(job, rank, calls, sticky, work):
    """Fail a call of the driver within `work`. Returns its last step, and the driver's counts."""
    job.call("gpu_fail", "sticky" * sticky, number=calls, on=[rank])
    last = work()
    job.call("gpu_fail", number=-1)
    return last, job.call("gpu_count", value=np.zeros(4, np.int64))


def held(job, mode, **values):
    """The test's own copies must not meet the failure, so the buffers are shared before it."""
    return {name: job.call("share", name, value, number=mode) for name, value in values.items()}


@pytest.mark.parametrize(("vendor", "rank", "sticky"), [("cuda", 1, False), ("hip", 0, True)])
def test_each_call_of_the_driver_fails_in_turn(tmp_path, vendor, rank, sticky):
    job = start(tmp_path, vendor)
    job.on_gpu("step", "a", "same", "halo")
    save(job, 0)
    job.write("keep", a=lambda r: np.float64([8, r]))
    tried = {event: [] for event in ("save", "load", "keep", "restore")}
    for calls in range(32):
        for event, outcomes in tried.items():
            own = np.float64([calls + 1, 1])
            values = {"a": lambda r, a=own: a + r, "same": np.float64([5, 6, 7]), "step": calls + 1}
            if event == "keep":
                values = {"a": lambda r: np.float64([8, r])}
            if event in ("load", "restore"):
                values = {"a": np.zeros(2), "same": np.zeros(3), "halo": np.zeros(4)}
            buffers = held(job, 3, **values)
            step, counts = inject(job, rank, calls, sticky, lambda e=event: job.event(e, fails=...))
            outcomes.append((step, counts, buffers))
            for name in buffers:
                job.call("reclaim", name)
    job.finalize()
    job.run()

    for event, outcomes in tried.items():
        for step, _, buffers in outcomes:
            assert step.statuses[0] == step.statuses[1] and step.messages[0] == step.messages[1]
            if step.statuses[0]:
                assert "illegal memory access" in step.messages[0] or (
                    not sticky and "neither host nor GPU" in step.messages[0]
                ), step.messages[0]
            elif event == "load":
                assert buffers["halo"].arrays[rank].tolist() == [7, 5, 7, 6]
                assert buffers["same"].arrays[rank].tolist() == [5, 6, 7]
                assert buffers["a"].arrays[rank][1] == 1 + rank
            elif event == "restore":
                assert buffers["a"].arrays[rank].tolist() == [8, rank]
        assert outcomes[0][0].statuses[0], event
        assert outcomes[-1][1].arrays[rank][3] == 0, f"{event} makes more calls than were failed"
    saved = [i + 1 for i, (step, _, _) in enumerate(tried["save"]) if not step.statuses[0]]
    assert records(tmp_path) == [0, *saved]


def test_host_buffers_are_still_saved_after_a_fault_on_the_gpu(tmp_path):
    job = start(tmp_path, "cuda")
    job.on_gpu()
    job.call("gpu_fail", "sticky", number=0)
    save(job, 1)
    job.finalize()
    job.run()
    assert records(tmp_path) == [1]
