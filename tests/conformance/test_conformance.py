"""Every case in cases/, for every variant in variants.py that it suits."""

import contextlib
import functools

import pytest
from harness import Job, needs_plugin
from harness.launch import is_mpich

from conformance.cases import CASES
from conformance.trial import CannotAppendError, Trial
from conformance.variants import VARIANTS

# They share most of their code with another variant, so `make test` runs only their own cases.
SECONDARY = {"pnetcdf-cdf1", "netcdf-cdf2"}
SECONDARY |= {f"{name}-library" for name in ("mpiio", "netcdf", "pnetcdf", "vtkhdf")}
PAIRS = [
    pytest.param(
        case,
        variant,
        id=f"{variant.name}-{name}",
        # One worker gets all the cases of a launch, or each would repeat it.
        marks=[needs_plugin(variant.backend), pytest.mark.xdist_group(variant.name), *case.marks]
        + [pytest.mark.large] * (variant.name in SECONDARY and variant.name not in case.needs),
    )
    for variant in VARIANTS.values()
    for name, case in CASES.items()
    if case.suits(variant)
]


def play(cases, variant, directory):
    """Each case's trial. A crash is laid at one case's door, and the rest get another launch."""
    job = Job(directory, cases[0].ranks, nodes=2 if is_mpich() else 1)
    trials = {}
    for case in cases:
        trial = trials[case] = Trial(job, variant, directory / case.run.__name__)
        with contextlib.suppress(CannotAppendError):
            case.run(trial)
        job.call("barrier")
        trial.steps, job.steps = job.steps, []
    result = job.run(dies=True, timeout=300)
    if result.returncode != 0:
        culprit = next((case for case in cases if not trials[case].steps[-1].statuses), cases[-1])
        trials[culprit].crash = f"exit status {result.returncode}\n{result.stderr[-6000:]}"
        if rest := cases[cases.index(culprit) + 1 :]:
            (directory / "rest").mkdir()
            trials |= play(rest, variant, directory / "rest")
    return trials


@pytest.fixture(scope="module")
def together(request, tmp_path_factory):
    """One launch plays all the selected cases that have the same variant and rank count."""
    selected = [
        (item.callspec.params["case"], item.callspec.params["variant"])
        for item in request.session.items
        if item.originalname == "test_backend"
        and not any(mark.args[0] for mark in item.iter_markers("skipif"))
    ]

    @functools.lru_cache(maxsize=2)
    def run(variant, ranks):
        cases = [c for c, v in selected if v == variant and c.ranks == ranks]
        return play(cases, variant, tmp_path_factory.mktemp(variant.name))

    return run


@pytest.mark.parametrize(("case", "variant"), PAIRS)
def test_backend(case, variant, together):
    together(variant, case.ranks)[case].verify()
