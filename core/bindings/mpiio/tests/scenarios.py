"""Programs that know nothing of Tailrace. Each runs on two ranks, and checks what it sees."""

import os
import sys
import threading

import numpy as np
import pytest
from mpi4py import MPI

WORLD, RANK = MPI.COMM_WORLD, MPI.COMM_WORLD.rank
CREATE = MPI.MODE_CREATE | MPI.MODE_RDWR
ROWS, COLUMNS = 512, 128
WHOLE = np.arange(ROWS * COLUMNS, dtype="f8").reshape(ROWS, COLUMNS)
SHARE = np.s_[:, RANK * COLUMNS // 2 : (RANK + 1) * COLUMNS // 2]
OWN = WHOLE[SHARE].copy()


def opened(name, mode=CREATE, comm=WORLD, representation="native", **hints):
    info = MPI.Info.Create()
    info.update(hints)
    file = MPI.File.Open(comm, name, mode, info)
    columns = MPI.DOUBLE.Create_subarray(WHOLE.shape, OWN.shape, (0, SHARE[1].start)).Commit()
    file.Set_view(0, MPI.DOUBLE, columns, representation)
    return file


def written(name, **how):
    file = opened(name, **how)
    file.Write_at_all(0, OWN)
    return file


def error_of(call):
    with pytest.raises(MPI.Exception) as caught:
        call()
    return caught.value.Get_error_class()


def reasons():
    written("served.bin").Close()
    written("hint.bin", romio_cb_write="disable").Close()
    written("representation.bin", representation="external32").Close()
    file = opened("atomic.bin")
    file.Set_atomicity(True)
    file.Write_at_all(0, OWN)
    file.Close()
    file = opened("unreachable.bin")
    WORLD.Barrier()
    if RANK == 0:
        os.rename("unreachable.bin", "moved.bin")
        open("unreachable.bin", "w").close()
    file.Write_at_all(0, OWN)
    file.Close()
    for name, write in {
        "independent": lambda file: file.Write_at(0, OWN),
        "nonblocking": lambda file: file.Iwrite_at(0, OWN).Wait(),
        "small": lambda file: file.Write_at_all(0, OWN[:2]),
        "sparse": lambda file: file.Write_at_all(0, OWN[: ROWS * RANK]),
    }.items():
        file = opened(f"{name}.bin")
        write(file)
        file.Close()
    file = MPI.File.Open(WORLD, "contiguous.bin", CREATE)
    file.Write_at_all(RANK * OWN.nbytes, OWN)
    file.Close()
    file = MPI.File.Open(MPI.COMM_SELF, f"one_rank{RANK}.bin", CREATE)
    file.Write_all(OWN)
    file.Close()


def edges():
    """Prints what the two libraries must agree on."""
    status, back = MPI.Status(), np.zeros((2 * ROWS, COLUMNS // 2))
    file = written("a.bin")
    file.Sync()
    seen = [file.Get_size(), file.Get_position(), file.Get_amode()]
    file.Read_at_all(0, back, status)
    assert np.array_equal(back[:ROWS], OWN)
    seen.append(status.Get_count(MPI.DOUBLE))
    file.Write_all(OWN, status)
    file.Write_all([OWN, OWN.size * RANK, MPI.DOUBLE], status)
    seen += [status.Get_elements(MPI.DOUBLE), file.Get_position()]
    seen.append(file.Get_byte_offset(file.Get_position()))
    seen.append(error_of(lambda: file.Write_at_all(-1, OWN)))
    file.Set_size(100)
    file.Close()
    file = opened("a.bin", MPI.MODE_RDONLY)
    seen += [file.Get_size(), error_of(lambda: file.Write_all(OWN))]
    file.Close()
    seen.append(error_of(lambda: opened("a.bin", CREATE | MPI.MODE_EXCL)))
    seen.append(error_of(lambda: opened("absent/a.bin")))
    seen.append(error_of(lambda: opened("b.bin", MPI.MODE_RDONLY)))
    written("gone.bin", mode=CREATE | MPI.MODE_DELETE_ON_CLOSE).Close()
    WORLD.Barrier()
    seen.append(os.path.exists("gone.bin"))
    written("left_open.bin")
    seen = WORLD.gather(seen)
    if RANK == 0:
        print(seen)


def threads():
    """ROMIO holds one mutex through its collective calls, so only the data calls overlap."""

    def work(number, file):
        for step in range(10):
            back = np.zeros_like(OWN)
            file.Write_all(OWN + number + step)
            file.Read_at_all(step * OWN.size, back)
            right.append(np.array_equal(back, OWN + number + step))

    right, files = [], [opened(f"t{number}.bin") for number in range(3)]
    workers = [threading.Thread(target=work, args=entry) for entry in enumerate(files)]
    for worker in workers[:: 1 - 2 * RANK]:
        worker.start()
    for worker in workers:
        worker.join()
    for file in files:
        file.Close()
    assert right == [True] * 30


def plain():
    file = written("a.bin")
    file.Sync()
    file.Close()


def repeated():
    file = opened("a.bin")
    for _ in range(5):
        file.Write_all(OWN)
    file.Close()


def layouts():
    file = written("lustre/ruled.bin", mode=CREATE | MPI.MODE_EXCL)
    assert file.Get_amode() & MPI.MODE_EXCL
    assert file.Get_info().Get("cb_buffer_size") == "65536"
    file.Close()
    file = written("lustre/hinted.bin", striping_factor="2", cb_buffer_size="131072")
    assert file.Get_info().Get("cb_buffer_size") == "131072"
    file.Close()
    opened("lustre/ruled.bin").Close()
    assert error_of(lambda: opened("lustre/ruled.bin", CREATE | MPI.MODE_EXCL))


def hdf5():
    import h5py

    with h5py.File("a.h5", "w", driver="mpio", comm=WORLD) as file:
        for name, chunks in ("plain", None), ("chunked", (64, COLUMNS)):
            dataset = file.create_dataset(name, WHOLE.shape, "f8", chunks=chunks)
            with dataset.collective:
                dataset[SHARE] = OWN
                back = np.zeros_like(OWN)
                dataset.read_direct(back, SHARE)  # Indexing would read independently.
                assert np.array_equal(back, OWN)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
