from pathlib import Path

import numpy as np
import pytest
import xarray
import yaml
from harness import BUILD, launch, needs_plugin
from periods.model import reader

STRATEGY, PROGRAM = Path(__file__).parent / "climate.yaml", BUILD / "bin" / "climate"
FILES = ["monthly-2000.nc", "daily-2000-01.nc", "daily-2000-02.nc", "daily-2000-03.nc"]
pytestmark = [
    pytest.mark.skipif(not PROGRAM.exists(), reason="TAILRACE_FORTRAN is off"),
    needs_plugin("netcdf"),
    needs_plugin("pnetcdf"),
]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A run that is not killed, and also keeps every sample."""
    folder = tmp_path_factory.mktemp("whole")
    samples = {"on_event": "step_done", "write": ["temperature", "sea"], "append": True}
    samples["file"] = "out/member${member}/samples.nc"
    keys = {"include": str(STRATEGY), "streams": {"samples": samples}}
    (folder / "all.yaml").write_text(yaml.safe_dump(keys))
    launch([PROGRAM, "all.yaml", 62], folder, 2)
    return folder / "out"


def test_a_kill_and_other_ranks_change_no_bit(tmp_path, whole):
    assert launch([PROGRAM, STRATEGY, 62, 45], tmp_path, 2, check=False).returncode != 0
    assert "member 2 starts after step 300" in launch([PROGRAM, STRATEGY, 62], tmp_path, 5).stdout
    for member in "member1", "member2":
        for name in FILES:
            got, wanted = (
                xarray.load_dataset(p / member / name) for p in (tmp_path / "out", whole)
            )
            xarray.testing.assert_identical(got, wanted)


def test_the_statistics_are_those_of_xarray(whole):
    members = [xarray.load_dataset(whole / f"member{n}/samples.nc") for n in (1, 2)]
    assert not members[0].temperature.equals(members[1].temperature)
    samples = members[1]
    days = samples.resample(time="D", closed="right")
    monthly, *daily = (xarray.load_dataset(whole / "member2" / name) for name in FILES)
    february = samples.isel(time=slice(31 * 8, 59 * 8)).mean("time")
    assert monthly.sizes["time"] == 3
    assert 0 < february.sea.isnull().mean() < 0.5
    np.testing.assert_allclose(monthly.tos[1], february.sea, 1e-13)
    np.testing.assert_allclose(monthly.ts[1], february.temperature, 1e-13)
    maxima = np.concatenate([part.tsmax for part in daily])
    np.testing.assert_allclose(maxima, days.max().temperature, 0, 0.0101)


def test_the_files_follow_cf(whole):
    files = [whole / "member1" / name for name in FILES[:2]]
    printed = reader("compliance-checker")("--test=cf:1.11", "--criteria=strict", *files)
    assert printed.count("All tests passed") == 2
