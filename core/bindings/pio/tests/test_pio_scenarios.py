import json
import shutil
import subprocess

import netCDF4
import numpy as np
import pytest
from harness import CLUSTER

SHAPE = 40, 64
AREA = np.ma.masked_equal(np.arange(2560.0), 2559).reshape(SHAPE) / 7
IOTYPES = {"pnetcdf": 1, "netcdf": 2, "netcdf4c": 3, "netcdf4p": 4}
both_formats = pytest.mark.parametrize("iotype", [1, 4])


def same(stored, wanted, rtol=0):
    np.testing.assert_allclose(stored[:].filled(np.nan), np.ma.filled(wanted, np.nan), rtol)


def check(path, frames, rtol=0, more=False):
    with netCDF4.Dataset(path) as file:
        assert more or len(file["time"]) == frames
        same(file["time"][:frames], np.arange(frames) + 0.5)
        same(file["area"], AREA)
        same(file["t"][:frames], np.ma.stack([AREA + frame for frame in range(frames)]), rtol)
        return file.data_model


@pytest.mark.parametrize("iotype", IOTYPES.values(), ids=IOTYPES)
def test_no_strategy_is_needed(tmp_path, run_pio, iotype):
    assert run_pio("scenarios.py", "plain", iotype).stderr == ""
    assert check(tmp_path / "case.r.nc", 3) == ("NETCDF4" if iotype > 2 else "NETCDF3_64BIT_OFFSET")
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("precision", ["bits: 12", "digits: 4", "error: 0.0001"])
def test_a_rule_compresses_and_rounds_the_files_that_it_names(tmp_path, run_pio, precision):
    strategy = f"""
    file_rules:
      history:
        match: '*.h0.*.nc'
        compress: deflate
        precision: {{{precision}}}
        async: thread
        rearrange: {{io_ranks: 2}}
    report: report.json
    """
    run_pio("scenarios.py", "plain", 1, strategy=strategy)
    assert check(tmp_path / "case.r.nc", 3) == "NETCDF3_64BIT_OFFSET"
    assert check(tmp_path / "case.h0.0001.nc", 3, 1e-3) == "NETCDF4"
    with netCDF4.Dataset(tmp_path / "case.h0.0002.nc") as file:
        assert file["t"].filters()["zlib"]
        assert file["t"].quantization() or file["t"].quantization_maximum_absolute_error == 1e-4
        largest = max(abs(file["t"][frame] - (AREA + frame)).max() for frame in range(3))
    streams = json.loads((tmp_path / "report.json").read_text())["streams"]
    assert set(streams) == {"history", "history (read)", "case.r.nc"}
    effective = streams["history"]["effective"]
    assert effective["precision"]["largest_error"] == largest > 0
    assert (effective["async"], effective["path"]) == ("thread", "direct")
    assert streams["history"]["bytes"] == 2 * 4 * 2559 * 8
    printed = subprocess.check_output(["tailrace", "report", tmp_path / "report.json"], text=True)
    assert "history" in printed


@both_formats
def test_a_value_that_does_not_fit_costs_only_itself(tmp_path, run_pio, iotype):
    assert (
        "do not fit the type of 't'" in run_pio("scenarios.py", "stored_as_floats", iotype).stderr
    )
    with netCDF4.Dataset(tmp_path / "h.nc") as file:
        same(file["t"][0], np.ma.masked_equal(AREA, 5 / 7).astype("f4"))


@both_formats
def test_a_kill_costs_only_what_came_after_the_sync(tmp_path, run_pio, iotype):
    assert run_pio("scenarios.py", "killed", iotype, check=False).returncode != 0
    check(tmp_path / "h.nc", 2, more=True)


@pytest.mark.skipif(CLUSTER or not shutil.which("strace"), reason="needs strace, on one node")
@pytest.mark.parametrize(
    ("calls", "nth"), [("sendfile", 1), ("/^rename", 1), ("/^rename", 2), ("/^rename", 3)]
)
def test_a_kill_while_the_data_moves_for_a_longer_header_costs_nothing(
    tmp_path, run_pio, calls, nth
):
    kill = ["strace", "-o", "trace", "-e", calls, "-e", f"inject={calls}:signal=KILL:when={nth}"]
    done = run_pio("scenarios.py", "grows_its_header", 1, wrap={0: kill}, check=False)
    check(tmp_path / "h.nc", 2)
    with netCDF4.Dataset(tmp_path / "h.nc") as file:
        assert ("long" in file.ncattrs()) == (done.returncode == 0) == (nth == 3)


@both_formats
def test_a_file_that_is_never_closed_is_complete_after_mpi_finalize(tmp_path, run_pio, iotype):
    run_pio("scenarios.py", "never_closes", iotype)
    check(tmp_path / "h.nc", 1)


@both_formats
def test_an_element_may_have_two_owners_or_none(tmp_path, run_pio, iotype):
    run_pio("scenarios.py", "two_owners", iotype)
    with netCDF4.Dataset(tmp_path / "h.nc") as file:
        same(file["t"][0], np.ma.masked_greater_equal(AREA, 1280 / 7))


def test_the_program_s_own_chunks_filters_and_rounding_stand(tmp_path, run_pio):
    run_pio("scenarios.py", "own_chunks", 4)
    with netCDF4.Dataset(tmp_path / "h.nc") as file, netCDF4.Dataset(tmp_path / "w.nc", "w") as own:
        assert (file["t"].chunking(), file["area"].chunking()) == ([2, 7, 9], [7, 9])
        assert file["area"].filters()["complevel"] == 3
        same(file["t"], np.ma.stack([AREA + frame for frame in range(3)]))
        own.createDimension("n", AREA.size)
        rounded = own.createVariable(
            "a", "f8", "n", significant_digits=20, quantize_mode="BitRound"
        )
        rounded[:] = AREA.ravel()
        same(file["area"], rounded[:].reshape(SHAPE))


def test_each_group_of_ranks_leaves_a_report(tmp_path, run_pio):
    run_pio("scenarios.py", "halves", 1, ranks=3, env={"TAILRACE_REPORT": "io.json"})
    for name in "half0", "half1", "whole":
        check(tmp_path / f"{name}.nc", 3)
    reports = {path.name: json.loads(path.read_text()) for path in tmp_path.glob("*.json")}
    assert {name: (report["ranks"], *report["streams"]) for name, report in reports.items()} == {
        "io.json": (2, "half*.nc"),
        "io-1-0.json": (1, "half*.nc"),
        "io-0-1.json": (3, "whole.nc"),
    }


@both_formats
@pytest.mark.parametrize(
    ("kind", "storage"),
    [
        ("NETCDF3_CLASSIC", {}),
        ("NETCDF4", {"zlib": True, "chunksizes": (1, 9, 11)}),
        ("NETCDF4", {"fletcher32": True, "chunksizes": (2, 9, 11)}),
        ("NETCDF4", {"endian": "big", "datatype": ">f4"}),
    ],
)
def test_files_of_other_programs_are_read(tmp_path, run_pio, iotype, kind, storage):
    with netCDF4.Dataset(tmp_path / "other.nc", "w", format=kind) as file:
        if kind == "NETCDF4":
            file.createGroup("g").createDimension("inner", 2)
            file.createVariable("words", str)
        for name, size in zip(["time", "y", "x"], [None, *SHAPE], strict=True):
            file.createDimension(name, size)
        t = file.createVariable("t", dimensions=("time", "y", "x"), **{"datatype": "f4"} | storage)
        t[:] = np.arange(2 * 2560).reshape(2, *SHAPE) + 0.5
    run_pio("scenarios.py", "foreign", iotype)


def test_parallelio_reads_our_map_files(tmp_path, run_pio, real_pio):
    run_pio("scenarios.py", "map_files", 1)
    run_pio("scenarios.py", "reads_map", 1, library=real_pio)
    text = (tmp_path / "map.txt").read_text()
    (tmp_path / "map.txt").write_text(
        text + "\nObtained 3 stack frames.\n", "utf-8-sig", newline="\r\n"
    )
    run_pio("scenarios.py", "reads_map", 1)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("fails_by_default", "PIOc_inq_varid: h.nc: NetCDF: Variable not found"),
        ("asynchronous", "PIOc_init_async: asynchronous I/O systems are not offered"),
    ],
)
def test_an_error_ends_the_job_by_default_and_names_its_call(run_pio, name, words):
    done = run_pio("scenarios.py", name, 1, check=False)
    assert done.returncode != 0 and words in done.stderr


def test_one_rank_s_mistake_is_returned_to_all_and_costs_nothing(tmp_path, run_pio):
    assert (
        "has the index 5, but the last is 4"
        in run_pio("scenarios.py", "fails_on_one_rank", 1).stderr
    )
    check(tmp_path / "h.nc", 3)
