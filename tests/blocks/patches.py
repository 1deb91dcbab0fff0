"""A variable `u` of blocks with ghost cells, whose boxes a test chooses anew at will."""

import h5py
import numpy as np
from conformance.items import blocks, declarations, ramp

SHAPE, FILL = (12, 10, 14), -5


def field(step):
    return ramp(*SHAPE, first=1000 * step)


def declared(shape=SHAPE):
    found = declarations({"u": blocks(np.broadcast_to(0.0, shape), [[]], ghost=1, fill=FILL)})
    found["metadata"]["step"] = "int"
    return found


def share(job, verb, whole, owned, tables=True):
    """Within a transaction. Returns the step, and the function that gives each rank's blocks."""
    item = blocks(whole, owned, ghost=1)
    for key, values in item.metadata.items() if tables else ():
        job.expose(f"u_{key}", lambda rank, values=values: np.array(values(rank), np.int64))
    job.call("blocks", "u", item.offsets)
    return job.call(verb, "u", item.blank if verb == "import" else item.buffer), item.buffer


def write(job, event, step, owned, **how):
    with job.transaction(event, **how):
        job.expose("step", step)
        share(job, "expose", field(step), owned)


def read(job, event, whole, owned, tables=True, **how):
    """Returns the check, to be called after the run."""
    with job.transaction(event, **how):
        job.load("step", -1)
        step, wanted = share(job, "import", whole, owned, tables)

    def check():
        for rank in range(len(owned)):
            np.testing.assert_array_equal(step.arrays[rank], wanted(rank))

    return check


def stored(path, name="u"):
    with h5py.File(path) as file:
        return file[name][()]
