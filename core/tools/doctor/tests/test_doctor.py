"""tailrace-doctor, under the launcher."""

import re

import pytest
from harness import BUILD, ROOT, has_plugin, launch, needs_plugin

DOCTOR = BUILD / "bin" / "tailrace-doctor"
pytestmark = needs_plugin("hdf5")


def lines(result, topic):
    return re.findall(rf"^{topic} +(.*)$", result.stdout, re.MULTILINE)


def test_every_backend_writes_a_cartesian_pattern_and_nothing_is_left(tmp_path):
    """Pitfalls F6 and P3."""
    result = launch([DOCTOR], tmp_path, 3, env={"TAILRACE_STRATEGY": "the-applications.yaml"})
    assert (lines(result, "ranks"), lines(result, "result")) == (["3"], ["all is well"])
    assert re.match(r"(MPICH|Open MPI).*libmpi", lines(result, "MPI")[0])
    built = {path.name for path in (ROOT / "plugins").iterdir() if has_plugin(path.name)}
    listed = {line.partition(":")[0] for line in lines(result, "(?:backend|hook)")}
    assert listed >= built
    assert any(re.match(r"hdf5: HDF5 \d+\.\d+", line) for line in lines(result, "backend"))
    writers = built & {line.partition(":")[0] for line in lines(result, "backend")}
    writers -= {"null", "sst"}  # They store nothing.
    assert set(lines(result, "write")) == {f"{name}: 48 x 120 values verified" for name in writers}
    assert lines(result, "directory") == [str(tmp_path)] and lines(result, "file system")
    assert not list(tmp_path.iterdir())


def test_it_counts_nodes_and_names_the_site(tmp_path):
    (tmp_path / "site.yaml").write_text("{tailrace_defaults: 1, site: lab}")
    env = {"TAILRACE_SITE_DEFAULTS": "site.yaml"}
    result = launch([DOCTOR, "--quick"], tmp_path, 3, nodes=2, env=env)
    assert lines(result, "nodes") == ["2, with 1 to 2 ranks"]
    assert lines(result, "site") == [f"lab, from {tmp_path}/site.yaml"]
    assert len(lines(result, "write")) == 1


def test_separate_one_rank_jobs_are_caught(tmp_path):
    result = launch([DOCTOR], tmp_path, env={"SLURM_STEP_NUM_TASKS": "4"}, check=False)
    assert result.returncode == 1 and "started 4 processes" in lines(result, "start")[0]


def test_a_plugin_that_does_not_load_is_named(tmp_path):
    (tmp_path / "libtailrace_broken.so").write_text("not a library")
    env = {"TAILRACE_PLUGIN_PATH": "."}
    result = launch([DOCTOR, "--quick"], tmp_path, 2, env=env, check=False)
    assert result.returncode == 1 and lines(result, "result") == ["1 problem"]
    assert "broken does not load" in lines(result, "plugin")[0]


def test_a_missing_directory_is_named(tmp_path):
    result = launch([DOCTOR, "--dir", "absent"], tmp_path, 2, check=False)
    assert result.returncode == 1 and "absent: No such file" in lines(result, "directory")[0]


@pytest.mark.parametrize(("argument", "status"), [("--help", 0), ("--what", 2), ("stray", 2)])
def test_usage(tmp_path, argument, status):
    result = launch([DOCTOR, argument], tmp_path, check=False)
    assert result.returncode == status and "usage:" in result.stdout + result.stderr
