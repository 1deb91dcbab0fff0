"""Seeded random programs, against ParallelIO itself and against what they wrote."""

import subprocess

import pytest
from harness.launch import first_few


def log(folder, seed):
    return (folder / f"{seed}.log").read_text().splitlines()


def dump(folder, seed):
    return subprocess.check_output(["ncdump", folder / f"{seed}.nc"], timeout=60)


@pytest.mark.parametrize(
    ("ranks", "seeds"),
    first_few([(1, range(20)), (2, range(20, 35)), (2, range(35, 70)), (3, range(70, 80))], 2),
)
def test_codes_values_and_files_are_those_of_parallelio(tmp_path, run_pio, real_pio, ranks, seeds):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    words = "random_program.py", seeds.start, seeds.stop, 1, 2
    run_pio(*words, ranks=ranks, folder=ours)
    run_pio(*words, ranks=ranks, folder=theirs, library=real_pio, nodes=1)
    assert not [seed for seed in seeds if "WRONG" in log(ours, seed)]
    # ParallelIO 2.6.9 itself reads back other values than it was given in about one of ten.
    sound = [seed for seed in seeds if "WRONG" not in log(theirs, seed)]
    assert len(sound) >= 0.7 * len(seeds)
    for seed in sound:
        assert log(ours, seed) == log(theirs, seed), seed
        assert dump(ours, seed) == dump(theirs, seed), seed


@pytest.mark.parametrize(
    ("iotypes", "rule", "nodes"),
    first_few(
        [
            ([3, 4], "", None),
            ([3, 4], "compress: zstd, async: thread", None),
            (
                [1, 2],
                "async: thread, rearrange: {domains: cyclic}, layout: {stripe_size: 64KiB}",
                2,
            ),
            ([1, 2, 4], "rearrange: {method: subset, buffer: 4KiB}, durable: true", 2),
            ([1, 2, 4], "rearrange: {method: none}", None),
        ],
        3,
    ),
)
def test_what_was_written_is_read_under_any_rule(tmp_path, run_pio, iotypes, rule, nodes):
    strategy = f"file_rules: {{all: {{match: '*', {rule}}}}}"
    done = run_pio("random_program.py", 100, 115, *iotypes, ranks=3, nodes=nodes, strategy=strategy)
    assert not [seed for seed in range(100, 115) if "WRONG" in log(tmp_path, seed)]
    assert "error" not in done.stderr
