"""Rounding, against netCDF's own."""

import netCDF4
import numpy as np
import pytest
from harness import Job, Status, needs_plugin

pytestmark = needs_plugin("netcdf")
FILL = -999.125


def numbers(dtype, seed=0):
    random = np.random.default_rng(seed)
    wide = random.standard_normal(4000) * 10.0 ** random.integers(-20, 20, 4000)
    ties = np.arange(1, 2001) / 16
    return np.concatenate([wide, ties, 280 + random.standard_normal(14000)]).astype(dtype)


def write(tmp_path, values, transfers, memory=(), **stream):
    u = {
        "type": "array",
        "subtype": values.dtype.name,
        "size": len(values) // 2,
        "global": "concatenate",
    }
    out = {
        "on_event": "go",
        "file": "out.nc",
        "compress": "deflate",
        "write": {"u": transfers},
    } | stream
    job = Job(tmp_path, 2)
    job.init({"data": {"u": u | dict(memory)}, "streams": {"out": out}, "report": "report.json"})
    with job.transaction("go"):
        shared = job.call("exchange", "u", lambda rank: values.reshape(2, -1)[rank])
    job.finalize()
    job.run()
    assert np.concatenate([shared.arrays[0], shared.arrays[1]]).tobytes() == values.tobytes()
    file = netCDF4.Dataset(tmp_path / "out.nc")
    file.set_auto_mask(False)
    return file, job.report()["streams"]["out"]["effective"]


@pytest.mark.parametrize(
    ("key", "mode", "dtype", "amounts"),
    [
        ("bits", "BitRound", "f4", [1, 7, 12, 22]),
        ("bits", "BitRound", "f8", [1, 12, 30, 51]),
        ("digits", "GranularBitRound", "f4", [1, 3, 4, 6]),
        ("digits", "GranularBitRound", "f8", [1, 4, 9, 14]),
    ],
)
def test_values_and_attributes_are_those_of_netcdf(tmp_path, key, mode, dtype, amounts):
    values = numbers(dtype)
    ours, effective = write(
        tmp_path, values, [{"as": f"u{n}", "precision": {key: n}} for n in amounts]
    )
    with ours, netCDF4.Dataset(tmp_path / "theirs.nc", "w") as theirs:
        theirs.createDimension("x", len(values))
        for n in amounts:
            oracle = theirs.createVariable(
                f"u{n}", dtype, "x", significant_digits=n, quantize_mode=mode
            )
            oracle[:] = values
            np.testing.assert_array_equal(ours[f"u{n}"][:], oracle[:])
            assert ours[f"u{n}"].quantization() == oracle.quantization()
            assert ours[f"u{n}"].getncattr(f"quantization_ns{key[0]}") == n
            assert effective["largest_errors"][f"u{n}"] == np.abs(oracle[:] - values).max()
        container = ours[ours[f"u{n}"].getncattr("quantization")]
        assert container.algorithm == {"bits": "bitround", "digits": "granular_bitround"}[key]


@pytest.mark.parametrize("limit", [0.001, 0.25, 3.0])
def test_an_absolute_error_is_kept_and_not_much_less(tmp_path, limit):
    values = numbers("f8")
    file, effective = write(tmp_path, values, None, precision={"error": limit})
    with file:
        largest = np.abs(file["u"][:] - values).max()
        assert limit / 2 < largest <= limit
        assert effective["precision"]["largest_error"] == largest
        assert file["u"].quantization_maximum_absolute_error == limit


@pytest.mark.parametrize("precision", [{"bits": 2}, {"digits": 1}, {"error": 8}])
def test_markers_stay_and_no_number_becomes_one(tmp_path, precision):
    largest = np.finfo("f4").max
    values = np.array([FILL, np.nan, np.inf, -np.inf, 0, largest, -1024, -1023.5], "f4")
    memory = {"fill": FILL, "attributes": {"missing_value": -1024}}
    file, effective = write(tmp_path, values, {"precision": precision}, memory)
    with file:
        np.testing.assert_array_equal(file["u"][:], values)
    assert effective["precision"]["largest_error"] == 0


def test_the_report_gives_the_ratio_that_the_file_has(tmp_path):
    values = 280 + np.sin(np.arange(1 << 20) / 5000)
    file, effective = write(tmp_path, values, {"type": "float", "precision": {"bits": 14}})
    file.close()
    assert effective["backend"] == "netcdf"
    assert effective["path"] == "direct"
    ratio = 4 * len(values) / ((tmp_path / "out.nc").stat().st_size - 8192)
    assert effective["compress"]["ratio"] == pytest.approx(ratio, rel=0.3)
    assert ratio > 20


def test_checkpoints_refuse_it(tmp_path):
    levels = {"global": {"dir": "saves", "precision": {"bits": 9}}}
    job = Job(tmp_path, 1)
    keys = {
        "data": {"u": "double"},
        "checkpoints": {"state": {"data": "u", "save_on": "save", "levels": levels}},
    }
    job.init(keys, fails=Status.STRATEGY, match="a restart needs every bit")
    job.run()
