"""Appending, restarting and choosing records."""

import numpy as np
from harness import Status

from conformance.cases import case
from conformance.items import ramp, replicated
from conformance.trial import equal

KEYED = {"append": {"key": "step"}}


def field(step, run=0, columns=5):
    return ramp(3, columns, dtype="f4", first=100 * step + 10000 * run)


def record(t, step, run=0, columns=5):
    return {"step": replicated(step, "i4"), "u": t.split(field(step, run, columns), 1)}


def append(t, steps, run=0, **stream):
    with t.session(record(t, 0), **KEYED | stream):
        for step in steps:
            t.fire(record(t, step, run))


@case()
def the_open_file_is_whole_between_appends(t):
    with t.session(record(t, 0), append={"key": "step", "dimension": "t"}):
        for step in range(4):
            t.fire(record(t, step))
            t.holds({"step": range(step + 1), "u": [field(s) for s in range(step + 1)]})
        if t.can("cf"):  # The file itself: a copy would not have its locks.
            t.shell(f"ncdump -h {t.file.name} | grep -q '(4 currently)'")
    t.stored(lambda stored: equal(stored.dimensions["u"][0], "t"))


@case()
def records_are_read_by_number_or_all_at_once(t):
    append(t, range(4))
    t.reads_back(record(t, 1), record=1)
    t.reads_back(record(t, 3), record=-1)
    t.reads_back({"u": t.split(np.array([field(s) for s in range(4)]), 2)})
    t.reads_back({"shape": replicated([4, 3, 5])}, read={"shape": {"size_of": "u"}})
    t.read(record(t, 0), Status.NOT_FOUND, "4 records", record=4)


@case()
def a_restart_replaces_the_records_from_its_key_on(t):
    append(t, range(1, 8))
    append(t, [5], run=1)
    t.holds({"step": range(1, 6)})
    with t.first(3):
        append(t, [6, 7, 8, 7, 8, 9], run=1)
    t.holds({"step": range(1, 10), "u": [field(s, s >= 5) for s in range(1, 10)]})


@case()
def a_restart_from_the_start_keeps_a_backup(t):
    append(t, [3, 4])
    append(t, [1], run=1)
    t.holds({"step": [1], "u": [field(1, 1)]})
    backup = t.file.with_name(f"{t.file.name}.backup-1")
    t.holds({"step": [3, 4], "u": [field(3), field(4)]}, backup)


@case()
def a_lone_short_variable_and_strings_are_appended(t):
    for values in ramp(3, 3, dtype="i1"), np.array([b"a", b"bcdef", b""], "S5"):
        with t.session({"v": replicated(values[0], values.dtype)}, append=True, exists="replace"):
            for row in values:
                t.fire({"v": replicated(row, values.dtype)})
        t.holds({"v": values})
        t.reads_back({"v": replicated(values)})


@case()
def an_attribute_follows_its_value(t):
    write = {"step": {}, "u": {"attributes": {"note": "step ${step}"}}}
    append(t, [1, 20, 30000], write=write, attributes={"last": "$step"})
    t.holds({"u": [field(s) for s in [1, 20, 30000]]})

    @t.stored
    def _(stored):
        assert stored.attributes["u"]["note"] == "step 30000"
        assert stored.attributes["/"]["last"] == 30000


def append_sometimes(t, condition, steps, **last):
    def items(step):
        return record(t, step) | {"rare": t.split(field(step), fill=-1)}

    with t.session(items(0), write={"step": {}, "rare": {"when": condition}, "u": {}}, **KEYED):
        for step in range(steps):
            t.fire(items(step), **last if step == steps - 1 else {})


def rare_in(t, steps):
    whole = np.array([field(s) if s in steps else np.full((3, 5), -1, "f4") for s in range(5)])
    t.reads_back({"rare": t.split(whole, 2)})
    rare = whole[steps] if t.variant.backend == "adios2" else whole
    t.holds({"rare": rare, "u": [field(step) for step in range(5)]})


@case()
def a_variable_left_out_of_a_record_holds_its_fill_value(t):
    append_sometimes(t, "$step % 3 = 0", 5)
    rare_in(t, [0, 3])


@case("late")
def a_variable_may_start_late(t):
    append_sometimes(t, "$step = 2 || $step = 3", 5)
    rare_in(t, [2, 3])


@case("late", "update")
def a_variable_may_start_late_behind_one_without_records(t):
    append(t, [1, 2, 3])
    t.write({"grid": t.split(ramp(7))}, exists="extend")
    t.write(record(t, 4) | {"rare": t.split(field(4), fill=-1)}, **KEYED)
    rare = [np.full((3, 5), -1)] * 3 + [field(4)]
    t.holds({"grid": ramp(7), "u": [field(step) for step in range(1, 5)], "rare": rare})


@case("not late")
def a_variable_that_starts_late_is_refused(t):
    append_sometimes(t, "$step = 2", 3, fails=Status.VALUE, match=["rare", "first record", "hdf5"])
    t.holds({"step": [0, 1]})


@case()
def a_record_of_another_shape_or_type_is_refused(t):
    append(t, [1, 2])
    for wrong in [t.split(field(3, columns=6), 1), t.split(ramp(3, 5), 1)][t.can("varies") :]:
        t.write(record(t, 3) | {"u": wrong}, Status.VALUE, "'u'", **KEYED)
    append(t, [3])
    t.holds({"step": [1, 2, 3], "u": [field(s) for s in [1, 2, 3]]})


@case()
def durable_and_background_appends(t):
    append(t, [1, 2, 3], durable=True)
    append(t, [4, 5, 6], **{"async": "thread"})
    t.holds({"step": range(1, 7), "u": [field(s) for s in range(1, 7)]})
