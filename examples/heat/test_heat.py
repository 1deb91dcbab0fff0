import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import BUILD, launch

HERE = Path(__file__).parent
HEAT = BUILD / "bin" / "heat"


def solve(size, steps):
    y, x = np.mgrid[-1 : size + 1, -1 : size + 1] / size
    t = 290 + 20 * x * y
    discs = [
        (0.3, 0.3, 0.16, 400),
        (0.7, 0.6, 0.2, 350),
        (0.3, 0.75, 0.1, 250),
        (0.8, 0.2, 0.05, 420),
    ]
    for at_y, at_x, radius, kelvin in discs:
        t[(y - at_y) ** 2 + (x - at_x) ** 2 < radius**2] = kelvin
    for _ in range(steps):
        t[1:-1, 1:-1] = 0.2 * (
            t[1:-1, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:] + t[:-2, 1:-1] + t[2:, 1:-1]
        )
    return t[1:-1, 1:-1]


@pytest.mark.parametrize(("ranks", "size"), [(1, 23), (6, 23), (5, 3)])
def test_any_rank_count_solves_the_equation(tmp_path, ranks, size):
    launch([HEAT, HERE / "strategies/history.yaml", size, 20], tmp_path, ranks)
    with h5py.File(tmp_path / "out/history.h5") as file:
        assert list(file["step"]) == [10, 20]
        np.testing.assert_allclose(file["temperature"], [solve(size, 10), solve(size, 20)], 1e-13)


@pytest.mark.parametrize("ranks", [2, 3])
def test_a_killed_run_goes_on_from_its_checkpoint(tmp_path, ranks):
    command = [HEAT, HERE / "strategies/restart.yaml", 200]
    saved = "ls out/restart/*[2-9].global/manifest"
    kill = f'(until {saved}; do sleep 0.05; done; kill -9 $$) & exec "$@"'
    wrap = {0: ["sh", "-c", kill, "-"]}
    killed = launch([*command, 10**6], tmp_path, 2, wrap=wrap, timeout=30, check=False)
    assert killed.returncode != 0
    with h5py.File(tmp_path / "out/history.h5") as file:
        steps = int(file["step"][-1]) + 60
    assert "restored save" in launch([*command, steps], tmp_path, ranks).stderr
    assert sorted(path.name for path in tmp_path.glob("out/*.h5*")) == ["history.h5"]
    with h5py.File(tmp_path / "out/history.h5") as file:
        assert list(file["step"]) == list(range(10, steps + 1, 10))
        for record in 9, 10, -1:
            expected = solve(200, file["step"][record])
            np.testing.assert_allclose(file["temperature"][record], expected, 1e-12)


def test_the_demo_checks_every_strategy_and_draws(tmp_path):
    command = [
        sys.executable,
        HERE / "demo.py",
        tmp_path,
        "--size=64",
        "--rounds=2",
        f"--programs={HEAT.parent}",
    ]
    printed = launch(command, tmp_path).stdout
    assert "bit for bit" in printed
    assert (tmp_path / "heat.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_strategy_is_named(tmp_path):
    result = launch([HEAT, "absent.yaml"], tmp_path, 2, check=False)
    assert result.returncode == 1
    assert result.stderr.count("cannot open absent.yaml") == 1
