"""PDI's former decl_sion plugin, beside programs that call SIONlib as it did."""

import numpy as np
import pytest
from conformance.site_readers import sion_tasks, sion_tool
from harness import Job, Status, has_plugin, launch

pytestmark = pytest.mark.skipif(
    not has_plugin("pdi_sion"), reason="SIONlib was not found (SIONLIB_ROOT)"
)

FILE = """
metadata: {n: int, files: int, input: int, comm: MPI_Comm}
data:
  x: {type: array, subtype: double, size: $n}
  ghosted: {type: array, subtype: int, size: 4, start: 1, subsize: 2}
plugins:
  mpi:
  decl_sion:
    communicator: MPI_COMM_WORLD
    outputs:
      - {variable: ghosted, file: out/ghosted.sion, select: $input = 0}
      - {event: save, vars: [n, x], file: keyed.sion, n_files: $files}
    inputs:
      - {variable: ghosted, file: out/ghosted.sion, select: $input = 1}
      - {event: load, vars: [x], file: keyed.sion}
      - {event: confuse, vars: [x], file: out/ghosted.sion}
"""

# PDI gave SIONlib a chunk too small for the keys, so its values go on in a second one.
PEER = r"""
#include <mpi.h>
#include <sion.h>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, files = 2, writes = *argv[1] == 'w';
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_rank(comm, &rank);
    double x[1024];
    for (int i = 0; i < 1024; i++) x[i] = writes ? rank + i / 2. : 0;
    uint64_t key = 0xaf63f54c86021707, length = writes, bytes = writes * sizeof x;
    char name = writes * 'x';
    sion_int64 chunk = bytes;
    sion_int32 block = -1;
    int id = sion_paropen_mpi("keyed.sion", argv[1], &files, comm, &comm, &chunk, &block,
                              &rank, 0, 0);
    void *values[] = {&length, &name, &bytes, x};
    size_t sizes[] = {8, 1, 8, sizeof x};
    if (!writes && sion_seek_key(id, key, 0, 0) != SION_SUCCESS) return 1;
    for (int i = 0; i < 4; i++)
        if ((writes ? sion_fwrite_key(values[i], key, sizes[i], 1, id)
                    : sion_fread_key(values[i], key, sizes[i], 1, id)) != 1) return 2;
    sion_parclose_mpi(id);
    printf("%d %c %d %g\n", (int)length, name, (int)bytes, x[1023]);
    MPI_Finalize();
}
"""


def ramp(rank, count=1024):
    return rank + np.arange(count) / 2


def test_keyed_files_go_both_ways_between_us_and_sionlib(tmp_path):
    (tmp_path / "peer.c").write_text(PEER)
    flags = [sion_tool("sionconfig", "--mpi", kind) for kind in ("--cflags", "--libs")]
    launch(["mpicc", "peer.c", *" ".join(flags).split(), "-o", "peer"], tmp_path)
    launch(["./peer", "w,keyval=inline"], tmp_path, 3)
    job = Job(tmp_path, ranks=3)
    job.init(FILE)
    job.metadata(n=1024, files=3)
    found = job.read("load", x=np.zeros(1024))["x"]
    job.write("save", x=lambda rank: -ramp(rank))
    job.finalize()
    job.run()
    assert all(np.array_equal(found.arrays[rank], ramp(rank)) for rank in range(3))
    names = sorted(path.name for path in tmp_path.glob("keyed*"))
    assert names == ["keyed.sion", "keyed.sion.000001", "keyed.sion.000002"]
    lines = launch(["./peer", "r,keyval=unknown"], tmp_path, 3).stdout.splitlines()
    assert sorted(lines) == [f"1 x 8192 -{511.5 + rank}" for rank in range(3)]


def test_each_rank_has_its_own_bytes_and_mistakes_fail_on_all(tmp_path):
    job = Job(tmp_path, ranks=3)
    job.init(FILE)
    job.metadata(n=lambda rank: 2 * rank, files=1, input=0)
    job.read(
        "load", x=lambda rank: ramp(rank, 2 * rank), fails=Status.NOT_FOUND, match="keyed.sion"
    )
    job.expose("ghosted", lambda rank: np.int32([-1, rank, 10 + rank, -1]))
    job.write("save", x=lambda rank: ramp(rank, 2 * rank))
    job.metadata(input=1)
    ghosted = job.load("ghosted", np.int32([7, 0, 0, 7]))
    uneven = job.read("load", x=lambda rank: np.zeros(2 * rank))["x"]
    job.write("load", x=np.zeros(4), fails=Status.STATE, match="PDI_IN")
    job.read("confuse", x=np.zeros(4), fails=Status.IO, match="written with `variable`")
    job.metadata(n=2)
    untouched = job.read("load", x=np.ones(2), fails=Status.IO, match="'x' has 0 bytes")["x"]
    job.metadata(files=lambda rank: rank + 1)
    job.write("save", x=np.zeros(2), fails=Status.VALUE, match="`n_files` differs")
    job.finalize()
    job.run()
    stored = [
        np.frombuffer(task, "i4").tolist() for task in sion_tasks(tmp_path / "out/ghosted.sion")
    ]
    assert stored == [[rank, 10 + rank] for rank in range(3)]
    for rank in range(3):
        assert ghosted.arrays[rank].tolist() == [7, rank, 10 + rank, 7]
        assert np.array_equal(uneven.arrays[rank], ramp(rank, 2 * rank))
        assert untouched.arrays[rank].tolist() == [1, 1]

    fewer = Job(tmp_path, ranks=2)
    fewer.init(FILE)
    fewer.metadata(n=0)
    fewer.read("load", x=np.zeros(0), fails=Status.IO, match="3 ranks wrote it, and 2 read it")
    fewer.finalize()
    for wrong, words in [("file: a", "give it `variable`"), ("event: e, file: a", "`vars`")]:
        text = FILE + f"      - {{{wrong}}}"
        fewer.init(text, fails=Status.STRATEGY, match=words)
    fewer.run()
