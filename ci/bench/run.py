"""Run the benchmarks beside their peers, and print the ratios as Markdown tables."""

import argparse
import importlib
import json
import os
import random
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

from frame import MIB, PROGRAMS, Bound, Contender, Figures, Job, Ratio, Row

# An h5py built for MPI imports mpi4py, and a process that has started MPI cannot run a launcher.
os.environ["MPI4PY_RC_INITIALIZE"] = "0"
SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))
COLUMNS = ["Work", "Tailrace", "Peer", "Ratio", "Target", "Share of the limit"]
# As on a cluster. Otherwise the kernel now and then puts two ranks on one core.
LAUNCHER = "mpiexec --bind-to core -n {ranks}"
# An entrant that is slower than this on average sits out the later rounds.
SECONDS_A_ROUND, LEAST_ROUNDS = 1.2, 3
FAR_BEHIND = 6  # More than the noise between two rounds.


def contenders(row: Row) -> list[Contender]:
    if isinstance(row, Bound):
        return [row.ours]
    return [row.ours, *row.peers, *filter(None, [row.limit])]


def outclassed(rows: list[Row], figures: dict[Contender, Figures]) -> set[Contender]:
    """The peers that are too far behind another to be the best in any row."""
    needed = set()
    for row in rows:
        behind = []
        if isinstance(row, Ratio):
            own = {peer: figures[peer][row.peer_figure or row.figure] for peer in row.peers}
            behind = [peer for peer in own if own[peer] > FAR_BEHIND * min(own.values())]
        needed |= set(contenders(row)) - set(behind)
    return set(figures) - needed


def medians(rows: list[Row], rounds: int, where: Path) -> dict[Contender, Figures]:
    """Every round runs each entrant once, so that all meet the same drift. The order is shuffled,
    or a disturbance with a round's period would always hit the same one."""
    runs: dict[Contender, list[Figures]] = {one: [] for row in rows for one in contenders(row)}
    spent = dict.fromkeys(runs, 0.0)
    dice = random.Random(0)
    dropped: set[Contender] = set()
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", end="\r", file=sys.stderr)
        for entrant in dice.sample(list(runs), len(runs)):
            tired = number >= LEAST_ROUNDS and spent[entrant] > SECONDS_A_ROUND * rounds
            if tired or entrant in dropped or (number > 0 and entrant.steady):
                continue
            start = time.monotonic()
            with tempfile.TemporaryDirectory(dir=where) as directory:
                runs[entrant].append(entrant.measure(Path(directory)))
            spent[entrant] += time.monotonic() - start
        dropped = outclassed(rows, {entrant: own[0] for entrant, own in runs.items()})
    return {
        entrant: {key: statistics.median(run[key] for run in own) for key in own[0]}
        for entrant, own in runs.items()
    }


def shown(figure: str, value: float) -> str:
    if figure in ("memory", "bytes"):
        return f"{value / MIB:.1f} MiB"
    if figure in ("instructions", "allocations", "kB"):
        return f"{value:.4g} {figure}"
    return f"{value * 1000:.1f} ms"


def judge(row: Row, figures: dict[Contender, Figures]) -> dict[str, str]:
    ours = figures[row.ours][row.figure]
    cells = {"Work": row.work, "Tailrace": shown(row.figure, ours)}
    if isinstance(row, Bound):
        met = ours <= row.most
        cells["Target"] = f"at most {shown(row.figure, row.most).split()[0]}"
    else:
        figure = row.peer_figure or row.figure
        peer = min(row.peers, key=lambda peer: figures[peer][figure])
        ratio = figures[peer][figure] / ours
        met = ratio >= row.target
        label = figure if peer is row.ours else peer.label
        cells["Peer"] = f"{label} {shown(row.figure, figures[peer][figure])}"
        cells |= {"Ratio": f"{ratio:.2f}", "Target": f"{row.target:.2f}"}
        if row.limit:
            limit = figures[row.limit]["seconds"]
            cells["Share of the limit"] = (
                f"{limit / ours:.0%} of {row.limit.label} ({shown('seconds', limit)})"
            )
    return cells | {"Target": cells["Target"] + ("" if met else ", **missed**")}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; default: all")
    parser.add_argument("--only", default="", help="only the rows with these words")
    parser.add_argument("--mib", type=int, default=256, help="the data of all ranks together")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=13)
    parser.add_argument("--launcher", default=LAUNCHER, help="or 'srun -n {ranks}'")
    parser.add_argument("--dir", type=Path, default=PROGRAMS.parent, help="where files are written")
    parser.add_argument("--json", type=Path, help="also keep the tables in this file")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    job = Job(options.mib, options.ranks, tuple(shlex.split(options.launcher)))
    tables = {}
    for name in options.suites or SUITES:
        suite = importlib.import_module(f"suites.{name}")
        print(f"\n{str(suite.__doc__).splitlines()[0]}\n", flush=True)
        rows = []
        for row in suite.rows(job):
            if missing := [entrant.program for entrant in contenders(row) if not entrant.built]:
                print(f"Skipped: {row.work} ({missing[0]} is not built)\n")
            elif options.only.lower() in row.work.lower():
                rows.append(row)
        if not rows:
            continue
        figures = medians(rows, options.rounds, options.dir.resolve())
        tables[name] = [judge(row, figures) for row in rows]
        columns = [column for column in COLUMNS if any(column in row for row in tables[name])]
        for cells in [columns, ["---"] * len(columns)] + [
            [row.get(column, "") for column in columns] for row in tables[name]
        ]:
            print(f"| {' | '.join(cells)} |", flush=True)
        if options.json:
            options.json.write_text(json.dumps(tables, indent=1) + "\n")


if __name__ == "__main__":
    main()
