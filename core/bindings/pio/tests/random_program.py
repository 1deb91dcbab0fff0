"""random_program.py FIRST END IOTYPE...: for each seed, calls at random, some of them wrong. Rank 0
writes what they gave to SEED.log, and the file is SEED.nc. A read that does not give what was
written adds the line WRONG.

It keeps away from calls on which ParallelIO hangs or gives memory that it never set."""

import math
import sys
from dataclasses import dataclass, field

import numpy as np
import pio_library as p
from pio_library import WORLD, Offset, ints, offsets

pio = p.Library()
FILLS = {1: -127, 2: 0, 3: -32767, 4: -2147483647, 5: 15 * 2.0**119, 6: 15 * 2.0**119}
MOST_RECORDS = 40


def numbers_of(values):
    return values.view("u1") if values.dtype == "S1" else values


@dataclass
class Variable:
    id: int
    code: int
    dimids: list
    shape: list
    has_records: bool
    defined: int = 0  # How many of its records have values that both libraries promise.
    values: np.ndarray = field(init=False)

    def fill_with(self, fill):
        self.fill = fill
        self.values = np.full([MOST_RECORDS] * self.has_records + self.shape, float(fill))

    def part(self, start, count, stride=None):
        steps = zip(start, count, stride or [1] * len(start), strict=True)
        return self.values[
            (*(slice(first, first + n * step, step) for first, n, step in steps), ...)
        ]


class Program:
    def __init__(self, seed, iotypes):
        self.random = np.random.default_rng(seed)
        self.iotype = self.choose(iotypes)
        self.path, self.log = f"{seed}.nc", []
        self.system = pio.system(rearranger=self.choose([1, 2]))
        self.file = pio.create(
            self.system, self.iotype, self.path, self.choose([0, p.CDF2, p.CDF5])
        )
        self.sizes, self.variables, self.records = [], [], 0
        self.fills = self.rarely(0.6)
        self.longest = self.choose([7, 7, 7, 30])

    def choose(self, items):
        return items[self.random.integers(len(items))]

    def rarely(self, chance=0.12):
        return self.random.random() < chance

    def call(self, name, *arguments, shows=()):
        code = getattr(pio, name)(self.file, *arguments)
        shown = [array.tolist() for array in shows if code == 0]
        answers = WORLD.allgather((code, shown))
        self.log.append(f"{name} {[a for a in arguments if isinstance(a, int | str)]} {answers}")
        return code == 0

    def values(self, code, count):
        numbers = self.random.integers(32, 120, count + 1)
        return numbers.astype("u1").view("S1") if code == p.CHAR else numbers.astype(p.DTYPES[code])

    def memory_for(self, code):
        if self.rarely(0.05):
            return self.choose(list(p.SUFFIXES))
        return code if code == p.CHAR else self.choose([code, code, p.SHORT, p.INT, p.DOUBLE])

    def name(self, stem, count):
        return self.choose(["a/b", "", f"{stem}0"]) if self.rarely() else f"{stem}{count}"

    def varid(self):
        return 99 if self.rarely(0.05) or not self.variables else self.choose(self.variables).id

    def define_dimension(self):
        size = 0 if self.rarely(0.3) else int(self.random.integers(1, self.longest))
        if size == 0 and 0 in self.sizes and self.iotype >= p.NETCDF4C:
            return
        if self.call(
            "def_dim",
            self.name("d", len(self.sizes)),
            Offset(size),
            found := ints([]),
            shows=[found],
        ):
            self.sizes.append(size)

    def define_variable(self):
        fixed = [d for d, size in enumerate(self.sizes) if size]
        dimids = [self.choose(fixed) for _ in range(self.random.integers(4) if fixed else 0)]
        shape = [self.sizes[d] for d in dimids]
        has_records = 0 in self.sizes and self.rarely(0.6)
        if has_records:
            dimids.insert(len(dimids) if self.rarely(0.05) else 0, self.sizes.index(0))
        if self.rarely(0.03):
            dimids.append(77)
        code, found = self.choose(list(p.SUFFIXES)), ints([])
        name = self.name("v", len(self.variables))
        if not self.call("def_var", name, code, len(dimids), ints(dimids), found, shows=[found]):
            return
        self.variables.append(v := Variable(int(found[0]), code, dimids, shape, has_records))
        fill = self.values(code, 1)
        if self.rarely(0.2):
            has_own = self.call("def_var_fill", v.id, p.FILL, fill)
        else:
            has_own = self.rarely(0.2) and self.call(
                "put_att", v.id, "_FillValue", code, Offset(1), fill
            )
        v.fill_with(numbers_of(fill)[0] if has_own else FILLS[code])

    def check(self, got, wanted):
        if not all(WORLD.allgather(np.array_equal(numbers_of(got), np.ravel(wanted)))):
            self.log.append("WRONG")

    def attribute(self):
        return (p.GLOBAL if self.rarely(0.3) else self.varid()), f"a{self.random.integers(3)}"

    def put_attribute(self):
        code, count = self.choose(list(p.SUFFIXES)), int(self.choose([0, 1, 1, 3, 40, 1500]))
        memory = self.memory_for(code)
        stored = [] if memory == p.CHAR else [code]
        self.call(
            f"put_att_{p.SUFFIXES[memory]}",
            *self.attribute(),
            *stored,
            Offset(count),
            self.values(memory, count),
        )

    def get_attribute(self):
        where, code, count = self.attribute(), ints([]), offsets([])
        if self.call("inq_att", *where, code, count, shows=[code, count]):
            memory = self.memory_for(int(code[0]))
            values = np.zeros(count[0] + 1, p.DTYPES[memory])
            self.call(
                f"get_att_{p.SUFFIXES[memory]}", *where, values, shows=[values[:5], values[-5:]]
            )

    def change_name(self):
        new = f"r{self.random.integers(4)}" + "x" * self.choose([0, 0, 6])
        name, *where = self.choose(
            [
                ("rename_var", self.varid()),
                ("rename_dim", self.choose([0, 1, 9])),
                ("rename_att", *self.attribute()),
            ]
        )
        if self.iotype <= p.NETCDF or name == "rename_att":  # netCDF-C 4.10 fails at the others.
            self.call(name, *where, new)

    def delete_attribute(self):
        self.call("del_att", *self.attribute())

    def inquire(self):
        numbers, name = np.zeros((4, 6), np.int32), np.zeros(300, "u1")
        length, shows = offsets([]), [numbers, name[:12]]
        self.call("inq", *numbers, shows=shows)
        self.call("inq_format", numbers[0], shows=shows)
        self.call("inq_var", self.varid(), name, *numbers, shows=shows)
        self.call("inq_dim", int(self.random.integers(5)), name, length, shows=[name[:12], length])
        self.call("inq_varid", f"v{self.random.integers(6)}", numbers[0], shows=shows)
        self.call("inq_dimid", f"d{self.random.integers(6)}", numbers[0], shows=shows)
        self.call("inq_attid", *self.attribute(), numbers[0], shows=shows)
        self.call(
            "inq_attname", self.attribute()[0], int(self.random.integers(3)), name, shows=shows
        )
        self.call("inq_var_fill", self.varid(), numbers[0], numbers[1], shows=shows)

    def frame(self, writing):
        frame = int(self.random.integers(self.records + 2 if writing else max(1, self.records)))
        if writing and frame >= self.records and (self.iotype == p.PNETCDF or not self.fills):
            self.complete(frame + 1, grows=True)
        return frame

    def section(self, v, writing):
        start = [int(self.random.integers(size)) * self.rarely(0.5) for size in v.shape]
        stride = [self.choose([1, 1, 2]) for _ in v.shape]
        count = [
            -((first - size) // step)
            for first, size, step in zip(start, v.shape, stride, strict=True)
        ]
        if count and self.rarely(0.08) and (writing or self.iotype != p.PNETCDF):
            self.choose([start, count])[-1] += v.shape[-1] + 1
        lead = v.has_records
        return (
            ([self.frame(writing)] if lead else []) + start,
            [1] * lead + count,
            [1] * lead + stride,
        )

    def put_values(self):
        v = self.choose(self.variables)
        section, memory = self.section(v, True), self.memory_for(v.code)
        values = self.values(memory, math.prod(section[1]))
        if self.call(f"put_vars_{p.SUFFIXES[memory]}", v.id, *map(offsets, section), values):
            v.part(*section).flat = numbers_of(values)
            self.records = max(self.records, section[0][0] + 1 if v.has_records else 0)

    def get_values(self):
        v = self.choose(self.variables)
        if v.has_records and not self.records and self.iotype == p.PNETCDF:
            return  # ParallelIO drops PnetCDF's errors in reading.
        section, memory = self.section(v, False), v.code if v.code == p.CHAR else p.DOUBLE
        values = np.zeros(math.prod(section[1]) + 1, p.DTYPES[memory])
        if self.call(
            f"get_vars_{p.SUFFIXES[memory]}", v.id, *map(offsets, section), values, shows=[values]
        ):
            self.check(values[:-1], v.part(*section))

    def decomposition(self, v):
        """With holes, skipped entries and any order, the same on every rank but for its share."""
        size = math.prod(v.shape)
        owners = self.random.integers(-1 if self.rarely(0.5) else 0, WORLD.size, size)
        owners[0] = 0
        order = self.random.permutation(size) if self.rarely(0.6) else np.arange(size)
        own = [int(i) + 1 for i in order if owners[i] == WORLD.rank]
        own += [0] * self.choose([0, 0, 2]) * (0 < len(own) < size - 2)
        return pio.decompose(self.system, v.code, v.shape, own), np.array(own, int)

    def move_array(self, writing):
        v = self.choose(self.variables)
        if not v.shape or (v.has_records and not writing and not self.records):
            return
        decomposition, own = self.decomposition(v)
        values, stored = self.values(v.code, math.prod(v.shape)), v.values
        if v.has_records:
            self.call("setframe", v.id, frame := self.frame(writing))
            self.records, stored = max(self.records, frame + 1), v.values[frame]
        array = np.append(values[own], self.values(v.code, 0))
        name = "write_darray" if writing else "read_darray"
        self.call(name, v.id, decomposition, Offset(len(own)), array, None, shows=[array])
        if writing:
            owned = np.isin(np.arange(1, len(values)), np.concatenate(WORLD.allgather(own)))
            stored.flat = np.where(owned, numbers_of(values)[1:], v.fill)
        else:
            self.check(array[:-1][own > 0], stored.flat[own[own > 0] - 1])

    def write_array(self):
        self.move_array(True)

    def read_array(self):
        self.move_array(False)

    def some(self, most, *actions):
        for _ in range(self.random.integers(1, most)):
            self.choose(actions)()

    def define(self, first):
        self.call("set_fill", p.FILL if self.fills else p.NOFILL, old := ints([]), shows=[old])
        for _ in range(3 * first):
            self.define_dimension()
        defines = [self.define_dimension, *[self.define_variable] * 4, *[self.put_attribute] * 3]
        self.some(
            20, *defines, self.get_attribute, self.inquire, self.change_name, self.delete_attribute
        )
        self.call("enddef")
        if self.rarely():
            self.call("enddef")

    def complete(self, records, grows):
        """Write what neither library promises to fill. PnetCDF fills no record that is added."""
        for v in self.variables:
            end, lead = records if v.has_records else 1, v.has_records
            if v.defined < end and not (self.fills and not (grows and self.iotype == p.PNETCDF)):
                start, count = (
                    [v.defined] * lead + [0] * len(v.shape),
                    [end - v.defined] * lead + v.shape,
                )
                values = self.values(v.code, math.prod(count))
                self.call("put_vara", v.id, offsets(start), offsets(count), values)
                v.part(start, count).flat = numbers_of(values)
                self.records = max(self.records, end * lead)
            v.defined = max(v.defined, end)
        self.call("sync")

    def use(self):
        """ParallelIO's own order of buffered writes is not defined, so they are of one kind."""
        self.complete(self.records, grows=False)
        for _ in range(3 * bool(self.variables)):
            if self.rarely(0.6):
                self.write_array()
            else:
                self.put_values()
            self.call("sync")
            self.some(6, self.get_values, self.read_array, self.inquire, self.get_attribute)
        if self.iotype <= p.NETCDF:
            self.some(
                3,
                self.define_dimension,
                self.put_attribute,
                self.change_name,
                self.delete_attribute,
            )

    def run(self):
        self.define(first=True)
        self.use()
        for _ in range(2):
            if self.rarely(0.5):
                self.call("closefile")
                self.file = pio.reopen(self.system, self.iotype, self.path, p.WRITE)
                if self.iotype != p.PNETCDF:
                    self.call("set_fill", p.FILL if self.fills else p.NOFILL, None)
                self.use()
            self.call("redef")
            self.define(first=False)
            self.use()
        self.call("closefile")
        self.file = pio.reopen(self.system, self.iotype, self.path)
        for v in self.variables:
            wanted = v.values[: self.records] if v.has_records else v.values
            values = np.zeros(wanted.size + 1, p.DTYPES[v.code])
            self.call("get_var", v.id, values)
            self.check(values[:-1], wanted)
        self.some(
            5, self.put_attribute, self.define_dimension, self.inquire, lambda: self.call("redef")
        )
        self.call("closefile")
        self.call("closefile")
        pio.must.finalize(self.system)


pio.must.set_iosystem_error_handling(-1, p.BCAST_ERROR, None)
for seed in range(int(sys.argv[1]), int(sys.argv[2])):
    program = Program(seed, [int(word) for word in sys.argv[3:]])
    try:
        program.run()
    finally:
        if WORLD.rank == 0:
            with open(f"{seed}.log", "w") as log:
                print(f"iotype {program.iotype}", *program.log, sep="\n", file=log)
