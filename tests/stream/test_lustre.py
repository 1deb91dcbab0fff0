"""Layouts, against lustre_mock.c. The bytes here follow Lustre's lustre_user.h."""

import struct

import h5py
import numpy as np
import pytest
from conformance.readers import bp
from harness import Job, needs_plugin, preload
from harness.rows import share_out, stored, strategy, values

MIB = 1 << 20
RAID0, MDT, OVERSTRIPING, EXTENSION = 0x1, 0x100, 0x200, 0x40


def plain(count, size, pool=None, pattern=RAID0):
    """lov_user_md_v1, or with a pool lov_user_md_v3."""
    head = struct.pack(
        "=II16xIHH", 0x0BD30BD0 if pool else 0x0BD10BD0, pattern, size, count, 0xFFFF
    )
    return head + (struct.pack("16s", pool.encode()) if pool else b"")


def composite(*components):
    """lov_comp_md_v1, from pairs of flags and a plain layout."""
    entries, blobs = b"", b""
    for number, (flags, blob) in enumerate(components):
        offset = 32 + 48 * len(components) + len(blobs)
        extent = number << 30, (number + 1) << 30
        entries += struct.pack("=IIQQII16x", number + 1, flags, *extent, offset, len(blob))
        blobs += blob
    size = 32 + len(entries + blobs)
    return struct.pack("=IIIHH16x", 0x0BD60BD0, size, 0, 0, len(components)) + entries + blobs


def layout_of(directory, name):
    return (directory / ".job/layouts" / str((directory / name).stat().st_ino)).read_bytes()


def run(directory, default, count=4, **streams):
    """Write each stream once, in order, and return what took effect in each."""
    job = Job(directory, 2, env=preload("lustre_mock"))
    (directory / "lustre").mkdir()
    (job.work / "layouts").mkdir()
    if default:
        (job.work / "layouts/default").write_bytes(default)
    streams = {name: {"file": f"lustre/{name}.h5"} | stream for name, stream in streams.items()}
    job.init(strategy(top={"report": "report.json"}, **streams))
    u = share_out(job, count)
    for name in streams:
        job.write(name, u=u())
    job.finalize()
    job.run()
    for file in (directory / stream["file"] for stream in streams.values()):
        found = bp(file).values["u"] if file.suffix == ".bp" else stored(file)
        assert np.array_equal(found.ravel()[-4:], values(2 * count)[-4:])
    return {name: entry["effective"] for name, entry in job.report()["streams"].items()}


def test_a_new_file_gets_its_layout_and_the_report_reads_it_back(tmp_path, path):
    def asking(**layout):
        return {"layout": layout, "path": path}

    effective = run(
        tmp_path,
        plain(1, MIB),
        wide=asking(stripe_count=8, stripe_size="8MiB") | {"file": "lustre/new/wide.h5"},
        pooled=asking(stripe_count=2, pool="flash"),
        everywhere=asking(stripe_count=-1),
        too_wide=asking(stripe_count=64),
        refused=asking(stripe_count=4, pool="tape"),
        huge=asking(stripe_count=4, stripe_size="5GiB"),
        hinted={"hints": {"striping_factor": 6, "striping_unit": 2 * MIB}, "path": path},
        inherited={"path": path},
        elsewhere=asking(stripe_count=8) | {"file": "elsewhere.h5"},
    )
    assert layout_of(tmp_path, "lustre/new/wide.h5") == plain(8, 8 * MIB)
    assert layout_of(tmp_path, "lustre/pooled.h5") == plain(2, MIB, "flash")
    assert layout_of(tmp_path, "lustre/hinted.h5") == plain(6, 2 * MIB)
    found = {name: tuple(facts.get("layout", {}).values()) for name, facts in effective.items()}
    assert found == {
        "wide": (8, 8 * MIB),
        "pooled": ("flash", 2, MIB),
        "everywhere": (12, MIB),
        "too_wide": (12, MIB),
        "refused": (1, MIB),
        "huge": (1, MIB),
        "hinted": (6, 2 * MIB),
        "inherited": (1, MIB),
        "elsewhere": (),
    }
    notes = {
        name: facts["notes"]["layout"] for name, facts in effective.items() if "notes" in facts
    }
    assert notes.keys() == {"too_wide", "refused", "huge", "elsewhere"}
    assert "Lustre refused it" in notes["refused"] and "not on Lustre" in notes["elsewhere"]
    assert effective["wide"]["filesystem"] == "lustre"
    assert effective["wide"]["rearrange"]["buffer"] == 8 * MIB
    assert effective["pooled"]["rearrange"]["buffer"] == 4 * MIB


def test_what_is_not_asked_for_comes_from_the_directory(tmp_path):
    asked = {"wide": {"stripe_count": 2}, "size": {"stripe_size": "2MiB"}}
    run(tmp_path, plain(8, 4 * MIB, "flash"), **{k: {"layout": v} for k, v in asked.items()})
    assert layout_of(tmp_path, "lustre/wide.h5") == plain(2, 4 * MIB, "flash")
    assert layout_of(tmp_path, "lustre/size.h5") == plain(8, 2 * MIB, "flash")


@needs_plugin("adios2")
def test_a_bp_directory_gets_the_layout_as_its_default(tmp_path):
    out = {"file": "lustre/out.bp", "layout": {"stripe_count": 4}}
    facts = run(tmp_path, plain(1, MIB), out=out)["out"]
    assert layout_of(tmp_path, "lustre/out.bp") == plain(4, MIB)
    assert "notes" not in facts and facts["layout"]["stripe_count"] == 4


@needs_plugin("netcdf")
def test_a_library_can_lock_the_new_file(tmp_path):
    out = {"file": "lustre/out.nc", "backend": "netcdf", "options": {"parallel": False}}
    assert run(tmp_path, plain(1, MIB), out=out)["out"]["filesystem"] == "lustre"


def test_replacing_gives_a_new_layout_and_appending_reports_the_old(tmp_path):
    def asking(count, file, **more):
        return {"layout": {"stripe_count": count}, "file": f"lustre/{file}.h5"} | more

    effective = run(
        tmp_path,
        plain(1, MIB),
        first=asking(1, "replaced"),
        replacing=asking(8, "replaced"),
        begun=asking(1, "appended", append=True),
        appending=asking(8, "appended", append=True),
    )
    assert layout_of(tmp_path, "lustre/replaced.h5") == plain(8, MIB)
    assert layout_of(tmp_path, "lustre/appended.h5") == plain(1, MIB)
    assert "notes" not in effective["replacing"]
    assert effective["appending"]["layout"]["stripe_count"] == 1
    assert "fixed at creation" in effective["appending"]["notes"]["layout"]


def test_a_progressive_default_is_inherited_and_aligns_the_data(tmp_path):
    default = composite(
        (0, plain(0, 65536, pattern=MDT)),
        (0, plain(1, MIB, "flash")),
        (0, plain(8, 2 * MIB, "disk")),
        (EXTENSION, plain(8, 131072)),
    )
    layout = run(tmp_path, default, count=200_000, out={})["out"]["layout"]
    assert layout == {"components": 4, "pool": "disk", "stripe_count": 8, "stripe_size": 2 * MIB}
    with h5py.File(tmp_path / "lustre/out.h5") as file:
        assert file["u"].id.get_offset() == 2 * MIB


@pytest.mark.parametrize("default", [None, composite((0, plain(8, MIB)))[:70]])
def test_a_layout_that_cannot_be_read_is_unknown(tmp_path, default):
    facts = run(tmp_path, default, begun={"append": True})["begun"]
    assert facts["filesystem"] == "lustre" and "layout" not in facts


def test_overstriping_is_honoured_and_inherited(tmp_path):
    effective = run(
        tmp_path,
        plain(24, MIB, pattern=RAID0 | OVERSTRIPING),
        asked={"layout": {"stripe_count": 36, "overstripe": True}},
        inherited={"layout": {"stripe_size": "2MiB"}},
    )
    assert layout_of(tmp_path, "lustre/asked.h5") == plain(36, MIB, pattern=RAID0 | OVERSTRIPING)
    kept = plain(24, 2 * MIB, pattern=RAID0 | OVERSTRIPING)
    assert layout_of(tmp_path, "lustre/inherited.h5") == kept
    assert effective["asked"]["layout"]["stripe_count"] == 36
    assert "notes" not in effective["asked"]


def test_domains_are_cyclic_unless_the_strategy_says_otherwise(tmp_path):
    def asking(domains):
        return {"rearrange": {"domains": domains, "buffer": "64KiB"}}

    asked = {domains: asking(domains) for domains in ("auto", "contiguous", "cyclic")}
    effective = run(tmp_path, plain(4, 65536), count=50_000, **asked)
    found = {name: facts["rearrange"]["domains"] for name, facts in effective.items()}
    assert found == {"auto": "cyclic", "contiguous": "contiguous", "cyclic": "cyclic"}
