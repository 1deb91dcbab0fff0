"""Stored checkpoints must restore for ever, so the samples beside this file never change.
Those of version 1 are from the first release."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from checkpoints.support import App, crc64_xz, folder, saves, tool
from harness import Status

SAMPLE = Path(__file__).with_name("version1")
KEYS = {"partner": 1, "erasure": {"group": 3, "parity": 2}, "shared": 1, "id": "sample 1"}


class Sample(App):
    def values(self, step):
        return step + np.arange(50).reshape(10, 5) / 8


def test_the_sample_restores_from_every_level(tmp_path):
    assert tool(SAMPLE, "verify").returncode == 0
    app = Sample(tmp_path, 3, nodes=3)
    losses = {"local": "none", "partner": "node1", "erasure": "node[01]", "global": "node?"}
    for level, lost in losses.items():
        shutil.copytree(SAMPLE, tmp_path / level, ignore=shutil.ignore_patterns(lost))
        app.restart(42, level, **KEYS)
    app.run()
    assert [app.source(level)["level"] for level in losses] == list(losses)


@pytest.mark.parametrize(
    ("name", "partner", "erasure"),
    [("version1-groups", "node[13]", "node[13]"), ("version2", "node[01]", "node[23]")],
)
def test_a_sample_of_uneven_groups_restores_from_every_level(tmp_path, name, partner, erasure):
    sample, keys = SAMPLE.with_name(name), KEYS | {"id": "sample", "erasure": {"group": 2}}
    assert tool(sample, "verify").returncode == 0
    app = Sample(tmp_path, 7, nodes=5)
    losses = {
        "local": [],
        "partner": [partner],
        "erasure": [erasure, "copy-*"],
        "global": ["node?"],
    }
    for level, lost in losses.items():
        shutil.copytree(sample, tmp_path / level, ignore=shutil.ignore_patterns(*lost))
        app.restart(42, level, **keys)
    app.run()
    assert [app.source(level)["level"] for level in losses] == list(losses)


def test_a_run_continues_from_version_1_and_removes_it_in_time(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    app = Sample(tmp_path, 3, nodes=3)
    app.start(**KEYS)
    app.restore(42)
    app.save(43, 44)
    app.restore(44)
    app.finalize()
    app.run()
    assert saves(tmp_path / "node2") == saves(tmp_path / "shared") == [2, 3]


class Constant(App):
    def values(self, _step):
        return np.arange(self.width).reshape(1, -1) // 1000 + 0.5


def test_the_sample_with_shared_blocks_restores(tmp_path):
    shutil.copytree(SAMPLE.with_name("version2-layers"), tmp_path, dirs_exist_ok=True)
    assert (folder(tmp_path / "node0", 2) / "data-0.1").exists()
    app = Constant(tmp_path, None, whole=1, width=17_000)
    app.restart(42, id="sample")
    app.run()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"tailrace-checkpoint 1", b"tailrace-checkpoint 3", "use a newer one"),
        (b'file "state.h5"', b'file "../state.h5"', "`file` is not valid"),
    ],
)
def test_a_manifest_that_is_newer_or_leads_elsewhere_is_refused(tmp_path, old, new, words):
    shutil.copytree(SAMPLE / "shared", tmp_path / "shared")
    manifest = folder(tmp_path / "shared", 1) / "manifest"
    body = manifest.read_bytes()[:-21].replace(old, new)
    manifest.write_bytes(body + b"end %016x\n" % crc64_xz(body))
    app = Sample(tmp_path, None)
    app.restart(None, **KEYS, fails=Status.CORRUPT, match=words)
    app.run()
