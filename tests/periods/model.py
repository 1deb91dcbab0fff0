"""A model whose field depends on the step alone, so that any job can take over from any other."""

import subprocess

import numpy as np
import xarray
from harness import Job
from harness.launch import reader_program

SHAPE, FILL = (6, 5), 1e20
REDUCTIONS = {"mean": "mean", "sum": "sum", "min": "min", "max": "max"}


def field(step):
    """Some cells are always missing, as land is, and some come and go, as ice does."""
    random = np.random.default_rng(step)
    values = 280 + 10 * random.standard_normal(SHAPE)
    values[0, :2] = FILL
    values[1:3][random.random((2, SHAPE[1])) < 0.5] = FILL
    return values


def strategy(clock, top=(), **stream):
    u = {"type": "array", "subtype": "double", "size": ["$rows", SHAPE[1]], "fill": FILL}
    u["global"] = {"size": list(SHAPE), "start": ["$first", 0], "dimensions": ["y", "x"]}
    write = {"u": [{"as": name, "reduce": kind} for name, kind in REDUCTIONS.items()]}
    levels = {"local": {"dir": "local"}, "global": {"dir": "saves"}}
    return {
        "metadata": {"t": "double", "dt": "double", "step": "int", "first": "int", "rows": "int"},
        "data": {"u": u},
        **({"clock": {"now": "$t"} | clock} if clock else {}),
        "streams": {"out": {"on_event": "step", "file": "out.nc", "write": write} | stream},
        "checkpoints": {
            "state": {
                "data": ["step"],
                "save_on": "save",
                "restore_on": "restore",
                "levels": levels,
            }
        },
        "report": "report.json",
    } | dict(top)


class Model(Job):
    def start(self, keys, clients=None):
        self.cuts = np.linspace(0, SHAPE[0], (clients or self.ranks) + 1).astype(int).tolist()
        self.cuts += self.cuts[-1:] * self.ranks
        self.init(keys)
        self.metadata(first=self.cuts.__getitem__, rows=lambda r: self.cuts[r + 1] - self.cuts[r])
        return self

    def step(self, step, t, dt=1.0, **how):
        self.metadata(t=float(t), dt=float(dt), step=step)
        self.write("step", u=lambda r: field(step)[self.cuts[r] : self.cuts[r + 1]], **how)

    def step_alone(self, rank, step):
        self.expose("t", float(step), on=[rank])
        self.call("begin", "step", on=[rank])
        self.expose("u", lambda r: field(step)[self.cuts[r] : self.cuts[r + 1]], on=[rank])
        self.call("end", on=[rank])

    def advance(self, steps, dt=1.0):
        for step in steps:
            self.step(step, step * dt, dt)

    def restore(self, **how):
        return self.read("restore", step=-1, **how)["step"]

    def end(self):
        self.finalize()
        return self.run()

    def kill(self):
        self.call("barrier")
        self.call("shell", "kill -KILL $PPID", on=[0], fails=...)
        self.call("barrier", fails=...)
        result = self.run(dies=True)
        assert result.returncode != 0
        return result


def load(*paths, **how):
    parts = [xarray.load_dataset(path, decode_times=False, **how) for path in paths]
    return xarray.concat(parts, "time", data_vars="minimal")


def reduced(steps, weights=None):
    """What xarray makes of those samples."""
    samples = xarray.DataArray([field(step) for step in steps], dims=["time", "y", "x"])
    samples = samples.where(samples != FILL)
    weights = xarray.DataArray(np.ones(len(samples)) if weights is None else weights, dims="time")
    return {
        "mean": samples.weighted(weights).mean("time"),
        "sum": samples.sum("time", min_count=1),
        "min": samples.min("time"),
        "max": samples.max("time"),
    }


def check_record(stored, record, steps, weights=None):
    for name, wanted in reduced(steps, weights).items():
        np.testing.assert_allclose(stored[name][record], wanted, rtol=1e-12, err_msg=name)


def reader(name):
    """Runs a program of ci/readers.yml, away from the toolchain's libraries."""
    path, env = reader_program(name)

    def run(*words, check=True):
        result = subprocess.run(
            [path, *map(str, words)], capture_output=True, text=True, env=env, timeout=120
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run
