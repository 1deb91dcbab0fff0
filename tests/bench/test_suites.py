"""The benchmarks run, at a small size, and their contenders write the right values."""

import importlib
import json
import re
import sys

import pytest
from harness.launch import PRESET, ROOT, first_few, has_plugin, launch

SUITES = ["hdf5", "bindings", "checkpoints", "background", "deflate"]
SUITES += ["formats", "maps", "meshes", "netcdf4", "reductions"]
RUN = [sys.executable, ROOT / "ci/bench/run.py", "--mib=4", "--rounds=1", "--dir=."]
# Runs a program, and then changes eight bytes in the middle of its file.
VANDAL = """
mpiexec -n "$@" || exit
printf 'XXXXXXXX' | dd of=out.h5 bs=1M seek=2 conv=notrunc status=none
"""

pytestmark = [
    pytest.mark.skipif(PRESET != "release", reason="the benchmarks use the release build"),
    pytest.mark.skipif(
        not all(map(has_plugin, ["hdf5", "pnetcdf", "adios2"])), reason="a plugin is not built"
    ),
]


def figure(cell):
    """The least and the most that the rounded number before the unit stands for."""
    whole, decimals = re.search(r"(\d+)(\.\d+)?( \w+)?$", cell).group(1, 2)
    value, half = float(whole + (decimals or "")), 0.5 / 10 ** len((decimals or ".")[1:])
    return value - half, value + half


@pytest.mark.parametrize("suite", first_few(SUITES, 4))
def test_a_suite_measures_and_judges_each_of_its_rows(tmp_path, monkeypatch, suite):
    monkeypatch.syspath_prepend(ROOT / "ci/bench")
    frame = importlib.import_module("frame")
    rows = importlib.import_module(f"suites.{suite}").rows(frame.Job(4, 2, ()))
    optional = {"bench-array_fti", "bench-map_pio", "bench-history_pio"}

    def is_run(row):
        return all(peer.built or peer.program not in optional for peer in getattr(row, "peers", ()))

    printed = launch([*RUN, suite, "--json=tables.json"], tmp_path).stdout
    table = json.loads((tmp_path / "tables.json").read_text())[suite]
    assert [cells["Work"] for cells in table] == [row.work for row in rows if is_run(row)]
    assert printed.count("Skipped: ") == len(rows) - len(table)
    for row, cells in zip(filter(is_run, rows), table, strict=True):
        assert f"| {cells['Work']} | {cells['Tailrace']} |" in printed
        least, most = figure(cells["Tailrace"])
        missed = cells["Target"].endswith("**missed**")
        if isinstance(row, frame.Bound):
            bound = row.most / (frame.MIB if cells["Tailrace"].endswith("MiB") else 1)
            bound *= 1000 if cells["Tailrace"].endswith("ms") else 1
            assert most > bound if missed else least <= bound, cells
            continue
        (peer_least, peer_most), (low, high) = figure(cells["Peer"]), figure(cells["Ratio"])
        assert low * least <= peer_most and peer_least <= high * most, cells
        assert low < row.target if missed else high >= row.target, cells


def test_a_contender_that_writes_a_wrong_value_stops_the_run(tmp_path):
    (tmp_path / "vandal").write_text(VANDAL)
    options = ["--only=Durable write", f"--launcher=sh {tmp_path}/vandal {{ranks}}"]
    result = launch([*RUN, "hdf5", *options], tmp_path, check=False)
    assert result.returncode == 1 and "wrong values" in result.stderr
    assert "Durable write" not in result.stdout
