"""A program for the web UI's Climate and Particles examples: share_example.py NAME STRATEGY."""

import sys

import numpy as np
import tailrace
from mpi4py import MPI


def main(name: str, strategy: str) -> None:
    rank, ranks = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
    with tailrace.init(strategy, MPI.COMM_WORLD) as io:
        if name == "climate":
            index = np.arange(rank, 1000, ranks) + 1
            io.expose("owned", index.size)
            io.expose("columns", 1000)
            io.expose("column_index", index)
            for day in range(3):
                with io.transaction("step_done"):
                    io.expose("days", day + 1.0)
                    io.expose("pressure", index * 100.0 + day)
                    io.expose("rainfall", index / 8)
        else:
            position = np.arange(3.0 * (rank + 5)).reshape(-1, 3)
            with io.transaction("step_done"):
                io.expose("step", 100)
                io.expose("count", len(position))
                io.expose("position", position)
                io.expose("velocity", -position)


if __name__ == "__main__":
    main(*sys.argv[1:])
