"""A two-dimensional array `u`, cut into a box for each rank."""

import numpy as np

PAIR = {"type": "array", "subtype": "int64", "size": 2}
DECLARATIONS = {
    "metadata": {"whole": PAIR, "first": PAIR, "own": PAIR},
    "data": {
        "u": {
            "type": "array",
            "subtype": "double",
            "size": ["$own[0]", "$own[1]"],
            "global": {"size": "$whole", "start": "$first"},
        }
    },
}


class Grid:
    """Ranks are numbered along the rows of `ranks`, so a node of several has whole rows of it."""

    def __init__(self, job, shape, ranks):
        self.job, self.shape = job, shape
        cuts = [
            np.linspace(0, n, parts + 1).astype(int) for n, parts in zip(shape, ranks, strict=True)
        ]
        self.boxes = [
            tuple(slice(cuts[d][i], cuts[d][i + 1]) for d, i in enumerate(place))
            for place in np.ndindex(*ranks)
        ]
        job.metadata(
            whole=shape,
            first=lambda rank: [side.start for side in self.boxes[rank]],
            own=lambda rank: [side.stop - side.start for side in self.boxes[rank]],
        )

    def whole(self, step=0):
        return np.arange(np.prod(self.shape)).reshape(self.shape) + 1e6 * step

    def write(self, event, step=0, **how):
        self.job.write(event, u=lambda rank: self.whole(step)[self.boxes[rank]], **how)

    def read(self, event, step=0):
        """Returns the check, to be called after the run."""
        got = self.job.read(event, u=lambda rank: np.zeros_like(self.whole()[self.boxes[rank]]))

        def check():
            for rank, box in enumerate(self.boxes):
                assert np.array_equal(got["u"].arrays[rank], self.whole(step)[box])

        return check


def strategy(top=(), **streams):
    """Each stream fires on the event of its own name, and writes `u` unless it reads."""
    for name, stream in streams.items():
        streams[name] = {"on_event": name} | ({} if "read" in stream else {"write": "u"}) | stream
    return DECLARATIONS | {"streams": streams, "report": "report.json"} | dict(top)
