"""Runs workload.c on a few real ranks. HDF5 is built for the real MPI, so only they can use it."""

from pathlib import Path

from harness.launch import BUILD, launch
from scale.cases import Case, Counts, check, parse, prepare

PRELOADED = [str(BUILD / "preload" / f"{name}.so") for name in ("scale_counters", "lustre_mock")]


def count(
    case: Case, folder: Path, nodes: int, per_node: int, library: Path | None = None
) -> Counts:
    """`library` is a folder with another libtailrace. Any wrong value is an error."""
    command = [BUILD / "bin/tailrace-scale", *prepare(case, folder, ".h5", per_node, osts=nodes)]
    env = {"LD_PRELOAD": " ".join(PRELOADED)}
    if library:
        env["LD_PRELOAD"] += f" {library}/libtailrace.so"
    counts = parse(launch(command, folder, nodes * per_node, nodes=nodes, env=env).stdout)
    check(case, counts, folder, ".h5")
    return counts
