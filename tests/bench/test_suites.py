"""The benchmarks run, at a small size, and their contenders write the right values."""

import json
import sys

import pytest
from harness.launch import PRESET, ROOT, has_plugin, launch

SUITES = [
    "background",
    "bindings",
    "checkpoints",
    "deflate",
    "formats",
    "hdf5",
    "maps",
    "netcdf4",
    "reductions",
    pytest.param("zarr", marks=pytest.mark.large),
]


@pytest.mark.skipif(PRESET != "release", reason="the benchmarks use the release build")
@pytest.mark.skipif(
    not all(map(has_plugin, ["hdf5", "pnetcdf", "adios2"])), reason="a plugin is not built"
)
@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_gives_its_table(tmp_path, suite):
    small = ["--mib=4", "--rounds=1", "--dir=.", "--json=tables.json"]
    result = launch([sys.executable, ROOT / "ci/bench/run.py", suite, *small], tmp_path)
    rows = json.loads((tmp_path / "tables.json").read_text())[suite]
    assert rows and all(f"| {row['Work']} | {row['Tailrace']} |" in result.stdout for row in rows)
