"""Saves at the node-local levels share the blocks that did not change."""

import random
import shutil

import numpy as np
import pytest
from checkpoints.support import crc64_xz, flip, folder, saves, tool
from harness import Job, Status
from harness.launch import first_few

BLOCK = 64 << 10
MESH, STATE = 90 * BLOCK, 10 * BLOCK


class Model(Job):
    """Each rank has bytes of state, whose number may change, and then a mesh."""

    def __init__(self, directory, ranks=2, **options):
        super().__init__(directory, ranks, **{"nodes": ranks} | options)
        self.checks = []

    def start(self, place=".", levels="", keys="", top=""):
        self.init(f"""
            metadata: {{n: int64}}
            data:
              state: {{type: array, subtype: uint8, size: $n}}
              mesh: {{type: array, subtype: uint8, size: {MESH}}}
            checkpoints:
              all: {{data: [state, mesh], save_on: save, restore_on: restore, id: run, {keys}
                    levels: {{local: {{dir: '{place}/node${{tr.node}}'}}, {levels}}}}}
            {top}
        """)

    def save(self, state, mesh, **how):
        self.metadata(n=np.int64(state.size))
        self.write(
            "save", state=lambda r: state + np.uint8(r), mesh=lambda r: mesh + np.uint8(r), **how
        )

    def restore(self, state, mesh):
        self.metadata(n=np.int64(state.size))
        got = self.read("restore", state=np.zeros_like(state), mesh=np.zeros_like(mesh))
        self.checks += [(got["state"], state), (got["mesh"], mesh)]

    def run(self, **options):
        result = super().run(**options)
        for step, wanted in self.checks:
            for rank, found in step.arrays.items():
                assert np.array_equal(found, wanted + np.uint8(rank))
        return result


def noise(seed, size):
    return np.random.default_rng(seed).integers(0, 256, size, np.uint8)


def stored_bytes(directory, pattern="*/*"):
    """What the files take on the disk, each counted once however many names it has."""
    return sum(
        {path.stat().st_ino: path.stat().st_size for path in directory.glob(pattern)}.values()
    )


def own_bytes(saved):
    return sum(path.stat().st_size for path in saved.iterdir() if not path.suffix)


@pytest.mark.parametrize("background", ["off", "thread", "server"])
def test_a_mesh_is_written_once_at_every_level(tmp_path, background):
    served, mesh = background == "server", noise(0, MESH)
    levels = "partner: {}, erasure: {group: 2}"
    job = Model(tmp_path, 4 if served else 2, nodes=2)
    job.start(levels=levels, keys=f"async: {background},", top="servers: {per_node: 1}" * served)
    for step in range(1, 6):
        job.save(noise(step, STATE), mesh)
    job.restore(noise(5, STATE), mesh)
    job.finalize()
    job.run()
    assert saves(tmp_path / "node0") == [4, 5]
    assert own_bytes(folder(tmp_path / "node0", 5)) < 3 * (STATE + 2 * BLOCK)
    assert stored_bytes(tmp_path / "node0") < 3 * (MESH + 3 * (STATE + 2 * BLOCK))
    assert tool(tmp_path, "verify").returncode == 0


def test_a_mesh_is_still_shared_when_the_data_before_it_grows(tmp_path):
    job, mesh = Model(tmp_path, 1), noise(0, MESH)
    job.start()
    for step in 1, 2, 3:
        job.save(noise(step, 100_003 * step), mesh)
    job.restore(noise(3, 300_009), mesh)
    job.finalize()
    job.run()
    assert own_bytes(folder(tmp_path / "node0", 3)) < 300_009 + 2 * BLOCK


def test_a_small_constant_part_does_not_keep_a_large_old_file(tmp_path):
    job, table = Model(tmp_path, 1), noise(0, STATE)
    job.start(keys="keep: 1,")
    for step in 1, 2, 3:
        job.save(table, noise(step, MESH))
    job.restore(table, noise(3, MESH))
    job.finalize()
    job.run()
    assert own_bytes(folder(tmp_path / "node0", 3)) < MESH + 2 * BLOCK
    assert stored_bytes(tmp_path / "node0") < MESH + STATE + 2 * BLOCK


def test_data_that_ends_in_its_own_crc_is_seen_to_change(tmp_path):
    """Every such block has the same CRC."""
    job = Model(tmp_path, 1)
    job.start()
    for step in 1, 2:
        block = noise(step, BLOCK - 8).tobytes()
        mesh = np.frombuffer((block + crc64_xz(block).to_bytes(8, "little")) * 90, np.uint8)
        job.save(noise(0, 1), mesh)
    job.restore(noise(0, 1), mesh)
    job.finalize()
    job.run()


def test_damage_to_a_shared_file_is_found_and_mended_from_the_partner(tmp_path):
    job, mesh = Model(tmp_path), noise(0, MESH)
    job.start(levels="partner: {}")
    for step in 1, 2:
        job.save(noise(step, STATE), mesh)
    job.finalize()
    job.run()
    flip(folder(tmp_path / "node1", 1) / "data-1")
    assert tool(tmp_path, "verify").stdout.count("degraded, restores from partner") == 2
    job = Model(tmp_path)
    job.start(levels="partner: {}")
    job.restore(noise(2, STATE), mesh)
    job.finalize()
    assert "shares with earlier saves; recovered from the partner level" in job.run().stderr


@pytest.mark.parametrize(
    "harm",
    [
        "rm -r node0/*",
        "sleep 0.05; printf xy | dd of=$(echo node0/*/data-0) bs=1 seek=3000000 conv=notrunc",
    ],
)
def test_a_save_shares_nothing_with_a_file_that_was_removed_or_changed(tmp_path, harm):
    job, mesh = Model(tmp_path, 1), noise(0, MESH)
    job.start()
    job.save(noise(1, STATE), mesh)
    job.shell(harm)
    job.save(noise(2, STATE), mesh)
    job.restore(noise(2, STATE), mesh)
    job.finalize()
    job.run()


def test_a_file_system_without_hard_links_gets_whole_saves(tmp_path):
    job, mesh = Model(tmp_path, 1), noise(0, MESH)
    job.start()
    for step in 1, 2, 3:
        job.save(noise(step, STATE), mesh)
        job.flush()
    job.finalize()
    job.run(
        wrap={0: ["strace", "-o", "trace", "-e", "trace=link", "-e", "inject=link:error=EPERM"]}
    )
    assert tool(tmp_path, "verify").returncode == 0
    assert own_bytes(folder(tmp_path / "node0", 3)) > MESH + STATE


def test_a_failed_save_costs_neither_the_last_nor_the_next(tmp_path):
    job, mesh = Model(tmp_path), noise(0, MESH)
    job.start(levels="partner: {}", keys="keep: 1,")
    job.save(noise(1, STATE), mesh)
    job.call("limit", number=1000, on=[1])
    job.save(noise(2, STATE), mesh, fails=Status.IO)
    job.call("limit", on=[1])
    job.save(noise(3, STATE), mesh)
    job.restore(noise(3, STATE), mesh)
    job.finalize()
    job.run()


@pytest.mark.parametrize("seed", first_few(range(3), 1))
def test_every_kept_save_of_a_random_history_restores_after_a_loss(tmp_path, seed):
    chance, mesh, history = random.Random(seed), noise(0, MESH) * np.uint8(seed > 0), []
    levels = ["partner: {}", "erasure: {group: 3}", "partner: {every: 2}, erasure: {group: 3}"][
        seed
    ]
    job = Model(tmp_path, 3)
    job.start("saved", levels, f"keep: 3, async: {chance.choice(['off', 'thread'])},")
    for step in range(24):
        first, mesh = chance.randrange(MESH), mesh.copy()
        changed = mesh[first : first + chance.choice([1, BLOCK, 5 * BLOCK, 5 * BLOCK, 40 * BLOCK])]
        changed[:] = noise(step, changed.size)
        history.append((noise(chance.randrange(3), chance.choice([1, STATE, STATE + 5])), mesh))
        job.save(*history[-1])
    job.finalize()
    job.run()
    assert tool(tmp_path, "verify").returncode == 0
    assert stored_bytes(folder(tmp_path / "saved/node0", 24), "data-*") < 5 / 3 * (
        MESH + STATE + 2 * BLOCK
    )
    job = Model(tmp_path, 3)
    for number in 22, 23, 24:
        for node in chance.sample(range(3), 2):
            kept = folder(tmp_path / f"saved/node{node}", number)
            shutil.copytree(kept, tmp_path / f"{number}/node{node}" / kept.name)
        job.start(str(number), levels)
        job.restore(*history[number - 1])
        job.finalize()
    job.run()
