"""An MPI that cannot talk to its launcher (pitfall P1)."""

import pytest
from harness import Job, Status, needs_plugin

STRATEGY = "data: {x: int}\nstreams: {out: {write: [x], file: x.h5}}"
pytestmark = needs_plugin("hdf5")


def alone(tmp_path, variables, *, ranks=1, **how):
    """One process, which finds `variables` after MPI has started."""
    job = Job(tmp_path, ranks=ranks)
    job.init(STRATEGY, **how)
    if not how:
        job.expose("x", 1)
        job.finalize()
    unset = ["-uOMPI_COMM_WORLD_SIZE", "-uPMI_SIZE"] * (ranks == 1)
    job.run(wrap={0: ["env", *unset, *(f"{name}={n}" for name, n in variables.items())]})
    return (tmp_path / "x.h5").exists()


@pytest.mark.parametrize("name", ["SLURM_STEP_NUM_TASKS", "PALS_LOCAL_SIZE"])
def test_one_rank_of_a_larger_launch_is_refused_before_any_file(tmp_path, name):
    words = [f"8 processes ({name})", "world of 1", "TAILRACE_SINGLE_RANK"]
    assert not alone(tmp_path, {name: 8}, fails=Status.STATE, match=words)


def test_pals_with_one_process_on_each_node_is_refused_on_all_but_the_first(tmp_path):
    variables = {"PALS_LOCAL_SIZE": 1, "PALS_RANKID": 3}
    assert not alone(tmp_path, variables, fails=Status.STATE, match="at least 4 processes")


@pytest.mark.parametrize(
    "variables",
    [
        {"PALS_LOCAL_SIZE": 1, "PALS_RANKID": 0, "SLURM_STEP_NUM_TASKS": 8},
        {"SLURM_NTASKS": 8},  # The allocation's, not this step's.
        {"SLURM_STEP_NUM_TASKS": 1, "SLURM_NTASKS": 8},
        {"OMPI_COMM_WORLD_SIZE": 1, "SLURM_STEP_NUM_TASKS": 8},  # mpiexec -n 1 within srun.
        {"SLURM_STEP_NUM_TASKS": 8, "TAILRACE_SINGLE_RANK": 1},
        {"SLURM_STEP_NUM_TASKS": "many"},
    ],
)
def test_a_single_rank_that_is_meant_runs(tmp_path, variables):
    assert alone(tmp_path, variables)


def test_a_serial_program_runs_under_any_launcher(tmp_path):
    assert alone(tmp_path, {"SLURM_STEP_NUM_TASKS": 8}, ranks=None)
