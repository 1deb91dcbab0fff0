"""Run heat under several strategies, check the results, and time them beside hand-written HDF5."""

import argparse
import hashlib
import json
import os
import random
import shutil
import subprocess
from pathlib import Path
from statistics import median

# An h5py built for MPI imports mpi4py, and a process that has started MPI cannot run mpiexec.
os.environ["MPI4PY_RC_INITIALIZE"] = "0"

import h5py
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
STRATEGIES = ["snapshots", "history", "background", "subfiles", "compressed", "library"]
BY_HAND = "hand-written HDF5"
Field = NDArray[np.float64]


def launch(directory: Path, ranks: int, *command: object) -> str:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    line = ["mpiexec", "-n", str(ranks), *map(str, command)]
    return subprocess.check_output(line, cwd=directory, text=True, timeout=600)


def field_at(folder: Path, step: int) -> Field:
    history = folder / "history.h5"
    with h5py.File(history if history.exists() else folder / f"heat-{step:04d}.h5") as file:
        which = list(file["step"]).index(step) if history.exists() else ...
        return np.asarray(file["temperature"][which])


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.h5"))


def show(name: str, times: list[float], by_hand: float, stored_bytes: int) -> None:
    label = name if name == BY_HAND else f"{name}.yaml"
    spread = f"{min(times) * 1000:.0f}-{max(times) * 1000:.0f} ms"
    speed_up, mib = by_hand / median(times), stored_bytes / 2**20
    print(
        f"{label:<20}{median(times) * 1000:>9.0f} ms{spread:>16}{speed_up:>10.1f}x{mib:>9.0f} MiB"
    )


def draw(field: Field, step: int, path: Path) -> None:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(field, cmap="inferno", origin="lower")
    axes.set(title=f"heat, after {step} steps", xlabel="x", ylabel="y")
    figure.colorbar(image, label="temperature (K)")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="gets a folder for each strategy")
    parser.add_argument("--programs", type=Path, default=HERE.parents[1] / "build/release/bin")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    ranks, size, steps = options.ranks, options.size, (10, 20, 30)
    heat, peer = (options.programs.resolve() / name for name in ("heat", "heat-by-hand"))

    digests: dict[int, bytes] = {}

    def measure(name: str) -> float:
        """The seconds that a run was blocked. Its first run's files are checked."""
        # Each run finds the same page cache: no other's files, and their pages just freed.
        for folder in (options.directory / own for own in ("by-hand", *STRATEGIES)):
            for path in list(folder.rglob("*.h5")):
                path.unlink()
        if name == BY_HAND:
            folder = options.directory / "by-hand"
            seconds = float(launch(folder, ranks, peer, size, steps[-1]))
        else:
            folder = options.directory / name / "out"
            strategy = HERE / "strategies" / f"{name}.yaml"
            launch(folder.parent, ranks, heat, strategy, size, steps[-1])
            (stream,) = json.loads((folder / "report.json").read_text())["streams"].values()
            seconds = float(stream["seconds"]["blocked"])
        for step in steps if name not in stored_bytes else []:
            digest = hashlib.sha256(field_at(folder, step).data).digest()
            if digests.setdefault(step, digest) != digest:
                raise SystemExit(f"{name}.yaml wrote other values than HDF5 did at step {step}")
        stored_bytes[name] = bytes_in(folder)
        return seconds

    print(f"heat: {size} x {size} cells on {ranks} ranks, written {len(steps)} times.")
    print(f"Each time is the median of {options.rounds} runs, in shuffled rounds.\n", flush=True)
    stored_bytes: dict[str, int] = {}
    times: dict[str, list[float]] = {name: [] for name in (BY_HAND, *STRATEGIES)}
    for name in times:  # This round warms up and checks, beginning with HDF5's own files.
        measure(name)
    dice = random.Random(0)
    for _ in range(options.rounds):
        for name in dice.sample(list(times), len(times)):
            times[name].append(measure(name))
    print(f"{'Strategy':<20}{'Blocked':>12}{'Range':>16}{'Speed-up':>11}{'On disk':>13}")
    for name, own in times.items():
        show(name, own, median(times[BY_HAND]), stored_bytes[name])

    picture = options.directory / "heat.png"
    measure(STRATEGIES[0])  # Its files stay, to be looked at.
    draw(field_at(options.directory / STRATEGIES[0] / "out", steps[-1]), steps[-1], picture)
    shutil.rmtree(options.directory / "by-hand")
    print(f"\nAll files hold the same values, bit for bit. The field is drawn in {picture}.")
    print(f"The strategies are in {os.path.relpath(HERE)}/strategies; reports, beside the picture.")


if __name__ == "__main__":
    main()
