"""Variables that are stored once, records that reduce a period, and rounding."""

import numpy as np
from harness import Status

from conformance.cases import case
from conformance.items import mapped, ramp, replicated, rows
from conformance.trial import equal

LON, DEPTH = ramp(5, first=10), ramp(3, 5, dtype="f4", first=50)
WRITE = {"lon": {"once": True}, "u": None, "depth": {"once": True}, "step": None}
FILL = -999.0


def record(t, step, run=0):
    return {
        "step": replicated(step, "i4"),
        "u": t.split(ramp(3, 5, first=100 * step + run), 1, dimensions=["lat", "lon"]),
        "lon": replicated(LON, dimensions=["lon"]),
        "depth": t.dealt(DEPTH, dimensions=["lat", "lon"]),
    }


def append(t, steps, run=0, **stream):
    with t.session(record(t, 0), write=WRITE, append={"key": "step"}, **stream):
        for step in steps:
            t.fire(record(t, step, run))


def check_once(t, **stream):
    append(t, range(1, 5), **stream)
    append(t, range(3, 6), 7, **stream)
    fields = [ramp(3, 5, first=100 * step + 7 * (step >= 3)) for step in range(1, 6)]
    t.holds({"lon": LON, "depth": DEPTH, "u": fields, "step": range(1, 6)})
    t.stored(lambda stored: equal(stored.dimensions["depth"], ["lat", "lon"]))
    t.reads_back(record(t, 4, 7), read=WRITE, record=3)


@case()
def variables_are_stored_once_beside_the_records(t):
    check_once(t)


@case("deflate")
def variables_are_stored_once_and_compressed(t):
    check_once(t, compress="deflate")


@case("split")
def variables_are_stored_once_in_a_split_file(t):
    check_once(t, files=2)


@case()
def variables_are_stored_once_from_the_background(t):
    check_once(t, **{"async": "thread"})


@case()
def each_new_file_gets_what_is_stored_once(t):
    append(t, range(4), file=str(t.directory / f"part$($step / 2){t.variant.suffix}"))
    for part in range(2):
        expected = {"lon": LON, "depth": DEPTH, "step": [2 * part, 2 * part + 1]}
        t.holds(expected, t.directory / f"part{part}{t.variant.suffix}")


@case()
def what_is_stored_once_may_move_between_ranks_but_not_change(t):
    def with_depth(step, values, shift):
        """No rank has the last element."""
        maps = [np.arange((rank + shift) % t.ranks, 14, t.ranks) for rank in range(t.ranks)]
        return record(t, step) | {"depth": mapped(values, maps, dimensions=["lat", "lon"])}

    swapped = DEPTH[[1, 0, 2]]
    refused = {"fails": Status.VALUE, "match": ["'depth' has `once`", "new file"]}
    with t.session(with_depth(0, DEPTH, 0), write=WRITE, append={"key": "step"}):
        t.fire(with_depth(1, DEPTH, 0))
        t.fire(with_depth(2, swapped, 0), **refused)
        t.fire(with_depth(2, DEPTH, 1))
    with t.session(with_depth(0, DEPTH, 0), write=WRITE, append={"key": "step"}):
        t.fire(with_depth(3, swapped, 0), **refused)
        t.fire(with_depth(3, DEPTH, 0))

    @t.stored
    def check(stored):
        equal(stored.values["step"], [1, 2, 3])
        equal(stored.values["depth"][:2], DEPTH[:2])


@case()
def a_record_says_how_much_of_its_span_has_no_samples(t):
    t.top = {"clock": {"now": "$t", "units": "hours since 2000-01-01", "step": 6}}
    with t.session({"t": replicated(0.0)}, period="1 day", write={"t": {"reduce": "mean"}}):
        for hour in 6, 12, 18, 24, 30, 48, 54, 60, 66, 72:
            t.fire({"t": replicated(float(hour))})

    @t.stored
    def check(stored):
        equal(stored.values["t"], [15, 39, 63])
        equal(stored.values["time_bnds"], [[0, 24], [24, 48], [48, 72]])
        equal(stored.values["time_missing"][1:], [12, 0])
        equal(stored.attributes["time_missing"]["units"], "hours")


@case()
def a_variable_that_has_records_is_not_stored_once(t):
    with t.session(record(t, 0), append={"key": "step"}):
        t.fire(record(t, 1))
    with t.session(record(t, 0), write=WRITE, append={"key": "step"}):
        t.fire(record(t, 2), fails=Status.VALUE, match="'lon'")
    t.holds({"lon": [LON], "step": [1]})


def field(step):
    """One cell is always missing, and one at times."""
    values = np.sin(ramp(3, 5) * step).astype("f4")
    values[0, 0] = FILL
    values[1, 1] = FILL if step % 3 else values[1, 1]
    return values


def sample(t, step):
    pieces = [ramp(rank % 3, 2, dtype="i2", first=step * (-1) ** step) for rank in range(t.ranks)]
    return {
        "t": replicated(6.0 * step),
        "box": t.split(field(step), 1, ghost=1, fill=FILL, dimensions=["lat", "lon"]),
        "map": t.dealt(field(step).astype("f8"), fill=FILL),
        "rows": rows(pieces),
        "lon": replicated(LON, dimensions=["lon"]),
    }, np.concatenate(pieces)


def check_periods(t, **stream):
    kinds = ["mean", "sum", "min", "max", "last"]
    write = {n: [{"as": f"{n}_{k}", "reduce": k} for k in kinds] for n in ["box", "map", "rows"]}
    t.top = {"clock": {"now": "$t", "units": "hours since 2000-01-01", "step": 6}}
    with t.session(
        sample(t, 0)[0], period="1 day", write=write | {"lon": {"once": True}}, **stream
    ):
        for step in range(1, 11):
            t.fire(sample(t, step)[0])

    @t.stored
    def check(stored):
        equal(stored.values["time"], [12, 36, 54])
        equal(stored.values["time_bnds"], [[0, 24], [24, 48], [48, 60]])
        equal(stored.values["lon"], LON)
        equal(stored.attributes["box_max"]["cell_methods"], "time: maximum")
        equal(stored.attributes["box_mean"]["_FillValue"], FILL)
        equal(stored.attributes["time"]["units"], "hours since 2000-01-01")
        for day, steps in enumerate([range(1, 5), range(5, 9), range(9, 11)]):
            masked = np.ma.masked_equal([field(s).astype("f8") for s in steps], FILL)
            whole = np.ma.array([sample(t, s)[1] for s in steps])
            for name, samples, dtype in [
                ("box", masked, "f4"),
                ("map", masked, "f8"),
                ("rows", whole, "f8"),
            ]:
                last = samples[0]
                for later in samples:
                    last = np.ma.where(np.ma.getmaskarray(later), last, later)
                for kind in kinds:
                    wanted = last if kind == "last" else getattr(samples, kind)(axis=0)
                    found = stored.values[f"{name}_{kind}"][day]
                    assert np.allclose(
                        found, wanted.astype(dtype).filled(FILL), rtol=1e-14, atol=0
                    ), (name, kind)
        equal(
            [stored.values[f"rows_{k}"].dtype.str[1:] for k in kinds],
            ["f8", "f8", "i2", "i2", "i2"],
        )
        equal(stored.values["box_mean"].dtype.itemsize, 4)


@case()
def a_period_is_reduced_on_every_decomposition(t):
    check_periods(t)


@case()
def a_period_is_reduced_and_written_in_the_background(t):
    check_periods(t, **{"async": "thread"})


@case("split")
def a_period_is_reduced_into_a_split_file(t):
    check_periods(t, files=2)


@case()
def rounded_values_and_their_attributes_are_stored(t):
    values = ramp(4, 6) + 0.3
    items = {"u": t.split(values, 1), "lon": replicated(LON + 0.3, dimensions=["lon"])}
    t.write(items, precision={"bits": 5})
    steps = 2.0 ** (np.floor(np.log2(values)) - 5)
    t.holds({"u": np.round(values / steps) * steps, "lon": LON + 0.3})
    t.stored(lambda stored: equal(stored.attributes["u"]["quantization_nsb"], 5))
    t.stored(lambda stored: equal(stored.attributes["quantization_bits"]["algorithm"], "bitround"))
    t.reports("precision", "largest_error", np.abs(np.round(values / steps) * steps - values).max())
