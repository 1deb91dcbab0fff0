"""Ranks of a node write straight into an I/O rank's window, or send messages where they cannot."""

import re

import numpy as np
import pytest
from harness import Job
from harness.rows import stored, strategy

ROWS, COLUMNS, BUFFER = 960, 100, 256 << 10
STRIP = {
    "type": "array",
    "subtype": "double",
    "size": [ROWS, COLUMNS],
    "global": {"size": [ROWS, 4 * COLUMNS], "start": [0, f"{COLUMNS} * ${{tr.rank}}"]},
}


def attachments(trace):
    """Ids of the windows that a rank mapped. MPI's own segments have other sizes."""
    text = trace.read_text()
    made = re.findall(rf"shmget\(IPC_PRIVATE, {BUFFER + 8}, .*= (\d+)", text)
    seen = re.findall(rf"shmctl\((\d+), IPC_STAT.*shm_segsz={BUFFER + 8}\b", text)
    return set(made + seen) & set(re.findall(r"shmat\((\d+), NULL, 0\) += 0x", text))


@pytest.mark.parametrize(
    ("nodes", "refused", "mapped"),
    [
        (1, {}, [4, 4, 4, 4]),
        (2, {}, [2, 2, 2, 2]),
        (1, {0: "getrandom"}, [3, 3, 3, 3]),
        (1, {2: "shmctl"}, [4, 4, 1, 4]),
    ],
)
def test_windows_are_shared_within_a_node(tmp_path, nodes, refused, mapped):
    whole = np.arange(ROWS * 4.0 * COLUMNS).reshape(ROWS, -1)
    job = Job(tmp_path, 4, nodes=nodes)
    rearrange = {"method": "box", "io_ranks": 4, "buffer": BUFFER}
    save = {"write": {"strip": {}, "half": {"type": "float"}}, "file": "u.h5"}
    job.init(strategy(data={"strip": STRIP, "half": STRIP}, save=save | {"rearrange": rearrange}))

    def strip(rank):
        return whole[:, COLUMNS * rank :][:, :COLUMNS]

    job.write("save", strip=strip, half=strip)
    job.finalize()
    traces = [job.work / f"trace{rank}" for rank in range(4)]
    wrap = {
        rank: ["strace", "-v", "-o", trace, "--trace=shmget,shmat,shmctl,getrandom"]
        + ([f"--inject={refused[rank]}:error=ENOSYS"] if rank in refused else [])
        for rank, trace in enumerate(traces)
    }
    job.run(wrap=wrap)
    assert np.array_equal(stored(tmp_path / "u.h5", "strip"), whole)
    assert np.array_equal(stored(tmp_path / "u.h5", "half"), whole)
    assert [len(attachments(trace)) for trace in traces] == mapped
