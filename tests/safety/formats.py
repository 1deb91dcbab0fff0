"""The ways of storing that each promise is tried on, and a history of keyed records in any."""

import numpy as np
import pytest
from conformance.variants import VARIANTS
from harness import needs_plugin
from harness.rows import share_out, strategy, values

MAIN = (
    "hdf5-direct", "pnetcdf-direct", "netcdf-direct", "mpiio-direct", "adios2", "typhonio-direct",
)  # fmt: skip


def formats(*names, large=()):
    """Gives a test `variant`: the named ones, or one of each backend."""
    cases = [
        pytest.param(
            VARIANTS[name],
            id=name,
            marks=[needs_plugin(VARIANTS[name].backend), *[pytest.mark.large] * (name in large)],
        )
        for name in (*(names or MAIN), *large)
    ]
    return pytest.mark.parametrize("variant", cases)


def formats_without(*abilities):
    return formats(*(name for name, v in VARIANTS.items() if not v.can & {"mesh", *abilities}))


every_format = formats_without()
with_equal_records = formats_without("no-append", "varies")


class History:
    """`step` and `u`, appended by key to one file of a folder."""

    def __init__(self, variant, size=600, **stream):
        self.variant, self.size, self.name = variant, size, f"u{variant.suffix}"
        keyed = {"write": ["step", "u"], "append": {"key": "step"}}
        self.stream = keyed | variant.settings | stream

    def begin(self, job, folder="out", top=(), **others):
        """Returns the function that appends a step."""
        file = {"file": f"{folder}/{self.name}"}
        others = {name: self.variant.settings | file | keys for name, keys in others.items()}
        job.init(strategy(top=top, save=self.stream | file, **others))
        self.u = share_out(job, self.size // (job.ranks or 1))
        return lambda step, **how: job.write("save", step=step, u=self.u(step), **how)

    def session(self, job, steps, folder="out"):
        save = self.begin(job, folder)
        for step in steps:
            save(step)
        job.finalize()

    def steps_in(self, path):
        """By the format's own reader. Every record must hold its step's values."""
        found = self.variant.reader(path / self.name if path.suffix == "" else path).values
        steps = [int(step) for step in found["step"]]
        assert np.array_equal(found["u"], [values(self.size, step) for step in steps])
        return steps
