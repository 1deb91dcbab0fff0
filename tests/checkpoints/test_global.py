"""The global level as an ordinary write: its keys, its checksums, and what is read for them."""

import random
import re
import shutil

import pytest
import yaml
from checkpoints.support import App, crc64_xz, flip, folder, metered, saves, tool
from harness import CLUSTER, Status, has_plugin
from stream.test_subfiles import READERS

SIZE = {"nodes": 2, "whole": 64, "width": 32_768}
DATA_BYTES = 64 * 32_768 * 8
FILES = {
    "plain": {},
    "compressed": {"compress": {"codec": "deflate", "chunk": [5, 30_000]}},
    "split": {"files": "per_node"},
    "split and compressed": {"files": 3, "compress": "deflate"},
    "cyclic": {
        "rearrange": {"domains": "cyclic", "io_ranks": 2},
        "layout": {"stripe_size": "1MiB"},
    },
    "independent": {"rearrange": {"method": "none"}},
    "netCDF": {"backend": "pnetcdf"},
    "raw": {"backend": "mpiio", "files": "per_rank"},
}
counted = pytest.mark.skipif(bool(CLUSTER), reason="MPI's own reads of its sockets would count too")


def keys_for(file, **keys):
    if not has_plugin(file.get("backend", "hdf5")):
        pytest.skip(f"the {file['backend']} plugin is not built")
    return {"local": 0, "shared": 1, "file": file} | keys


def effective(app, place="."):
    return app.report(f"{place}/report.json")["checkpoints"]["state"]["effective"]


def check_manifest(saved):
    """It lists every file, with the CRC that another program finds."""
    lines = re.findall(r'^file "(.*)" (\d+) (\w+)$', (saved / "manifest").read_text(), re.MULTILINE)
    files = {path for path in saved.rglob("*") if path.is_file()} - {saved / "manifest"}
    assert {saved / name for name, _, _ in lines} == files
    for name, size, checksum in lines:
        data = (saved / name).read_bytes()
        assert (len(data), crc64_xz(data)) == (int(size), int(checksum, 16)), name


@counted
@pytest.mark.parametrize("name", FILES)
def test_a_save_reads_next_to_nothing_and_a_restore_reads_once(tmp_path, name):
    app = App(tmp_path, 4, **SIZE)
    app.start(**keys_for(FILES[name], keep=1))
    app.save(1)
    with metered(app) as saving:
        app.save(2)
    with metered(app) as restoring:
        app.restore(2)
    app.finalize()
    app.run()
    assert saving().read < DATA_BYTES / 100
    assert restoring().read < 1.3 * saving().written
    assert effective(app)["checksums"] == "from the buffers"
    assert saves(tmp_path / "shared") == [2]
    saved = folder(tmp_path / "shared", 2)
    assert tool(tmp_path, "verify").returncode == 0
    [file] = [path for path in saved.iterdir() if path.suffix in READERS]
    assert (READERS[file.suffix](file).values["field"] == app.values(2)).all()


@counted
@pytest.mark.parametrize("level", [{}, {"local": 0, "shared": 1}])
def test_data_beyond_the_staging_memory_is_read_twice_and_still_verified(tmp_path, level):
    app, reads = App(tmp_path, 2, **SIZE), []
    for place, memory in [("roomy", "1GiB"), ("tight", "1MiB")]:
        app.start(place, {"staging": {"memory": memory}}, **level, keep=1)
        app.save(1)
        with metered(app) as restoring:
            app.restore(1)
        reads.append(restoring)
        name = "shared/*/state.h5" if level else "node1/*/data-1"
        app.shell(f"printf damage | dd of=$(echo {place}/{name}) bs=1 seek=5000001 conv=notrunc")
        app.restore(None, fails=Status.CORRUPT, match="does not match its checksum")
        app.finalize()
    app.run()
    assert [round(read().read / DATA_BYTES, 1) for read in reads] == [1, 2]


@pytest.mark.parametrize("name", FILES)
def test_damage_anywhere_is_found_before_the_buffers_are_touched(tmp_path, name):
    size, keys = SIZE | {"width": 300}, keys_for(FILES[name])
    app = App(tmp_path, 3, **size)
    app.start("saved", **keys)
    app.save(1)
    app.finalize()
    app.run()
    chance, app = random.Random(name), App(tmp_path, 4, **size)
    app.restart(1, "saved", **keys)
    for case in range(8):
        place = shutil.copytree(tmp_path / "saved", tmp_path / str(case))
        file = chance.choice(
            sorted(path for path in place.glob("shared/*/**/*.*") if path.is_file())
        )
        flip(
            file,
            chance.randrange(file.stat().st_size if case % 2 else min(64, file.stat().st_size)),
        )
        app.restart(None, str(case), fails=Status.CORRUPT, match=file.name, **keys)
        assert tool(place, "verify").returncode == 1
    app.run()


@pytest.mark.parametrize("seed", range(4))
def test_random_settings_give_the_checksums_of_the_files(tmp_path, seed):
    chance, served = random.Random(seed), seed == 3
    app = App(tmp_path, 6 if served else 5, nodes=2, workers=[0, 1, 3, 4] if served else None)
    app.whole, app.width = chance.randint(3, 40), chance.choice([1, 77, 3000])
    backends = [
        name for name in ("hdf5", "pnetcdf", "netcdf", "mpiio", "adios2") if has_plugin(name)
    ]
    cases = 1 if served else 8  # Server ranks end with their handle.
    for case in range(cases):
        backend = "hdf5" if served else chance.choice([*backends, "hdf5"])
        file = {"backend": backend, "rearrange": {"buffer": chance.choice(["auto", "16KiB"])}}
        file["rearrange"]["method"] = chance.choice(["auto", "box", "subset", "none"])
        if backend in ("hdf5", "mpiio"):
            file["files"] = chance.choice(["shared", "per_node", 3])
        if backend in ("hdf5", "netcdf"):
            file["compress"] = chance.choice([False, "deflate"])
        background = "server" if served else chance.choice(["off", "thread"])
        top = {"servers": {"per_node": 1}} if served else None
        app.start(str(case), top, **keys_for(file, background=background, keep=1))
        app.save(1, 2)
        app.restore(2)
        app.finalize()
    app.run()
    for case in range(cases):
        assert saves(tmp_path / f"{case}/shared") == [2]
        check_manifest(folder(tmp_path / f"{case}/shared", 2))
    assert not served or effective(app, "0")["checksums"] == "from the buffers"


def test_the_sites_defaults_tune_it_as_a_stream(tmp_path):
    rule = {"name": "all", "settings": {"rearrange": {"io_ranks": 3, "buffer": "64KiB"}}}
    defaults = {"tailrace_defaults": 1, "site": "here", "tuned": [rule]}
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(defaults))
    app = App(tmp_path, 4, **SIZE, env={"TAILRACE_SITE_DEFAULTS": str(tmp_path / "site.yaml")})
    app.start(**keys_for({"rearrange": {"buffer": "1MiB"}}))
    app.save(1)
    app.finalize()
    app.run()
    state = app.report()["checkpoints"]["state"]
    assert state["effective"]["rearrange"]["io_ranks"] == 3
    assert state["effective"]["rearrange"]["buffer"] == 2**20
    assert "site here" in state["origins"]["rearrange"]["io_ranks"]
    assert state["origins"]["rearrange"]["buffer"] == "strategy"


def test_what_the_backend_cannot_do_is_refused_at_the_start(tmp_path):
    app = App(tmp_path)
    app.init(
        """
        data: {x: int}
        checkpoints:
          state:
            data: [x]
            save_on: save
            levels: {global: {dir: d, backend: mpiio, compress: zstd}}
        """,
        fails=Status.STRATEGY,
        match="compress with zstd",
    )
    app.run()


def test_the_subfiles_of_a_killed_save_are_removed(tmp_path):
    keys = keys_for({"files": 2}, keep=1)
    app = App(tmp_path)
    app.start(**keys)
    app.save(1)
    app.shell(
        "cd shared; for d in *1.global; do cp -r $d ${d%1.global}2.global; done;"
        "rm *2.global/manifest"
    )
    app.save(2)
    app.restore(2)
    app.finalize()
    app.run()
    check_manifest(folder(tmp_path / "shared", 2))
    assert len(list(tmp_path.glob("shared/*/state.h5.parts/*"))) == 2
