import json
from pathlib import Path

import numpy as np
import pytest
from conformance import readers
from harness import BUILD, launch, needs_plugin

STRATEGIES = Path(__file__).parent / "strategies"
OCEAN = BUILD / "bin" / "ocean"


def expected(variable):
    z, y, x = np.mgrid[:3, :50, :100]
    land = (y // 20 + 2 * (x // 30)) % 7 == 3
    assert land.any()
    return np.where(land, -999, ((z * 50 + y) * 100 + x + 1) % 9973 + variable)


@pytest.mark.parametrize(
    ("name", "ranks", "io_ranks", "method"),
    [
        pytest.param("a", 3, 1, "box", marks=needs_plugin("netcdf")),
        pytest.param("b", 3, 1, "box", marks=needs_plugin("netcdf")),
        pytest.param("c", 7, 1, "box", marks=needs_plugin("netcdf")),
        pytest.param("d", 7, 2, "box", marks=needs_plugin("pnetcdf")),
        pytest.param("d_binary", 7, 2, "box", marks=needs_plugin("mpiio")),
        pytest.param("e", 3, 3, "none", marks=needs_plugin("pnetcdf")),
        pytest.param("auto", 2, 1, "box", marks=needs_plugin("pnetcdf")),
    ],
)
def test_each_configuration_stores_the_same_ocean(tmp_path, name, ranks, io_ranks, method):
    result = launch([OCEAN, STRATEGIES / f"{name}.yaml", 100, 50, 3, 2], tmp_path, ranks)
    assert " 0 wrong values" in result.stdout
    suffix, reader = (".bin", readers.raw) if "binary" in name else (".nc", readers.netcdf)
    for variable in range(2):
        stored = reader(tmp_path / f"out/ocean-0{variable}{suffix}")
        assert np.array_equal(stored.values["field"], expected(variable))
        assert stored.dimensions["field"] == ["z", "y", "x"]
    output = json.loads((tmp_path / "out/report.json").read_text())["streams"]["output"]
    assert output["effective"]["rearrange"]["io_ranks"] == io_ranks
    assert output["effective"]["rearrange"]["method"] == method
    assert all(output["seconds"][phase] > 0 for phase in ["create", "rearrange", "write", "close"])


@pytest.mark.parametrize("sizes", [[10], [10, 10, 0], [10, "1e3", 10]])
def test_bad_sizes_get_the_usage(tmp_path, sizes):
    result = launch([OCEAN, STRATEGIES / "auto.yaml", *sizes], tmp_path, check=False)
    assert (result.returncode, result.stderr[:6]) == (2, "usage:")
