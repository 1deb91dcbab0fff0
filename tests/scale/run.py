"""Counts what writes and reads cost on simulated ranks, and holds the counts to their bounds."""

import argparse
import json
import math
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.launch import ROOT
from scale import real_ranks
from scale.cases import CASES, CHECKPOINTS, Counts
from scale.simulator import Simulator

RELEASED = Path(__file__).with_name("released.json")
PER_NODE, FEW_RANKS = 32, 256
SIMULATED = [name for name, case in CASES.items() if "compress" not in case.keys]
SHAPES = [name for name in SIMULATED if name != "append"]
# `max_pending` as an aggregator and as a node's leader, and one grant for each role as a sender.
MOST_POSTED = 2 * 64 + 2

Run = Callable[[str, int, int], Counts]


class Row(NamedTuple):
    label: str
    value: float
    bound: float | None = None
    is_goal: bool = False
    """A miss is shown, as a benchmark's is, but does not fail the run."""

    @property
    def missed(self) -> bool:
        return self.bound is not None and self.value > self.bound


def collectives(run: Run, ranks: int, compressed: Counts) -> Iterator[Row]:
    for name in SIMULATED:
        counts = run(name, ranks // PER_NODE, PER_NODE)
        yield Row(f"{name}, write", counts["steady"]["collectives"], CASES[name].most_collectives)
        yield Row(f"{name}, read", counts["read"]["collectives"])
    bound = CASES["compressed"].most_collectives
    yield Row("compressed (8 real ranks), write", compressed["steady"]["collectives"], bound)
    yield Row("compressed (8 real ranks), read", compressed["read"]["collectives"])


def messages(run: Run) -> Iterator[Row]:
    for name in SHAPES:
        for step, label in (("steady", "write"), ("read", "read")):
            counts = {n: run(name, 32, n)[step]["messages"] for n in (1, 4, PER_NODE)}
            for per_node, count in counts.items():
                bound = counts[1] if per_node > 1 else None
                yield Row(f"{name}, {label}, {per_node} a node", count, bound)


def writers(run: Run, ranks: int) -> Iterator[Row]:
    for name in SIMULATED:
        yield Row(name, run(name, ranks // PER_NODE, PER_NODE)["steady"]["nodes_an_ost"], 1)


def costs(run: Run, ranks: int) -> Iterator[Row]:
    """Memory and receives are the most of any rank in any step. The rest is for a write and a read.

    Simulated ranks take the processor's caches from each other, which slows each as they grow in
    number. So the bound is on the basic blocks that a rank runs, and its time is only shown."""
    growth = math.log(ranks) / math.log(FEW_RANKS)
    for name in SHAPES:
        first: dict[str, float] = {}
        for size in (FEW_RANKS, ranks):
            counts = run(name, size // PER_NODE, PER_NODE)
            steps = [counted for step, counted in counts.items() if step != "init"]
            posted = max(step["posted"] for step in steps)
            yield Row(f"{name}, posted receives, {size} ranks", posted, MOST_POSTED)
            figures = {
                "KiB": max(step["memory_bytes"] for step in steps) / 1024,
                "mean blocks": sum(counts[s]["mean_blocks"] for s in ("steady", "read")),
                "most blocks": sum(counts[s]["most_blocks"] for s in ("steady", "read")),
            }
            for what, value in figures.items():
                bound = round(first[what] * growth) if first else None
                yield Row(f"{name}, {what}, {size} ranks", round(value), bound, "blocks" in what)
            micros = sum(counts[s]["mean_cpu_ns"] for s in ("steady", "read")) // 1000
            yield Row(f"{name}, mean CPU µs, {size} ranks", micros)
            first = figures


def checkpoints(run: Run, ranks: int) -> Iterator[Row]:
    """A manifest's numbers get longer with the job, and a rank has a number for each node."""
    for name, case in CHECKPOINTS.items():
        first: dict[str, int] = {}
        for size in (FEW_RANKS, ranks):
            counts = run(name, size // PER_NODE, PER_NODE)
            steady = counts["steady"]
            memory = max(each["memory_bytes"] for step, each in counts.items() if step != "init")
            figures = {"KiB": memory // 1024, "manifest bytes": steady["manifest_bytes"]}
            growth = 1.15 if "local" in case.levels else math.log(ranks) / math.log(FEW_RANKS)
            for what, value in figures.items():
                bound = round(first[what] * growth) if first else None
                yield Row(f"{name}, {what}, {size} ranks", value, bound)
            first = figures
        yield Row(f"{name}, collectives", steady["collectives"], case.most_collectives)


def show(title: str, rows: list[Row], released: dict[str, float]) -> None:
    print(f"\n{title:<58}{'now':>10}{'at most':>10}{'6ed5251':>10}")
    for row in rows:
        figures = (row.value, row.bound, released.get(row.label))
        cells = "".join(f"{'' if n is None else format(n, ','):>10}" for n in figures)
        print(f"  {row.label:<56}{cells}{'  MISSED' * row.missed}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make scale", description=__doc__)
    parser.add_argument("--ranks", type=int, choices=[512, 1024, 2048, 4096], default=1024)
    parser.add_argument(
        "--record",
        type=Path,
        metavar="TREE",
        help="count a built checkout of commit 6ed5251 instead, and keep that in released.json",
    )
    parser.add_argument(
        "--only", default="", metavar="WORD", help="the tables with this in their title"
    )
    arguments = parser.parse_args()
    if not shutil.which("smpirun"):
        sys.exit("make scale needs SimGrid's SMPI; on Debian, install libsimgrid-dev")
    tree, ranks = arguments.record, arguments.ranks
    folder = ROOT / "build/scale" / ("released" if tree else "current")
    simulator = Simulator(tree or ROOT, folder)
    cases = CASES | CHECKPOINTS
    run: Run = cache(lambda name, nodes, per_node: simulator.run(cases[name], nodes, per_node))
    shutil.rmtree(folder / "real", ignore_errors=True)
    library = tree / "build/release/lib" if tree else None
    compressed = real_ranks.count(CASES["compressed"], folder / "real", 4, 2, library)
    sections = {
        f"Collectives that span nodes, {ranks} ranks": collectives(run, ranks, compressed),
        "Messages between 32 nodes": messages(run),
        f"Nodes that write to one OST, {ranks} ranks": writers(run, ranks),
        "A rank's costs, for the same data a rank": costs(run, ranks),
        "Checkpoints": checkpoints(run, ranks),
    }
    released, missed = json.loads(RELEASED.read_text()), 0
    for title, section in sections.items():
        if arguments.only.lower() not in title.lower():
            continue
        rows = list(section)
        show(title, rows, released.get(title, {}))
        missed += sum(row.missed and not row.is_goal for row in rows)
        if tree:
            released[title] = released.get(title, {}) | {row.label: row.value for row in rows}
            RELEASED.write_text(json.dumps(released, indent=1, ensure_ascii=False) + "\n")
    print(f"\nEvery value was read back right. Bounds that must hold and did not: {missed}.")
    return 1 if missed and not tree else 0


if __name__ == "__main__":
    sys.exit(main())
