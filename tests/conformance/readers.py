"""Each format's own reader."""

import atexit
import functools
import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE

import numpy as np
from harness.launch import reader_program


@dataclass
class Contents:
    """Each is a dict by variable. The file's attributes are under "/"."""

    values: dict = field(default_factory=dict)
    attributes: dict = field(default_factory=dict)
    dimensions: dict = field(default_factory=dict)
    filters: dict = field(default_factory=dict)  # Deflate, shuffle and the chunk's shape.


def plain(attributes):
    def one(value):
        if isinstance(value, bytes):
            return value.decode()
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

    return {name: one(value) for name, value in attributes.items()}


def as_strings(chars):
    return np.ascontiguousarray(chars).view(f"S{chars.shape[-1]}")[..., 0]


def hdf5(path):
    import h5py

    out = Contents()

    def visit(name, item):
        if isinstance(item, h5py.Dataset) and b"not a netCDF variable" not in item.attrs.get(
            "NAME", b""
        ):
            out.values[name] = np.asarray(item[()])
            out.attributes[name] = {"_FillValue": item.fillvalue} | plain(
                {k: item.attrs[k] for k in item.attrs if not k.endswith("_LIST")}
            )
            out.dimensions[name] = [dimension.label for dimension in item.dims]
            out.filters[name] = (item.compression == "gzip", item.shuffle, item.chunks)

    with h5py.File(path) as file:
        out.attributes["/"] = plain(file.attrs)
        file.visititems(visit)
    return out


def netcdf(path):
    import netCDF4

    out = Contents()

    def visit(group, prefix):
        for leaf, item in group.variables.items():
            name, values = prefix + leaf, np.asarray(item[...])
            text = item.dimensions and item.dimensions[-1].startswith("string")
            out.values[name] = as_strings(values) if text else values
            out.attributes[name] = plain(item.__dict__)
            out.dimensions[name] = list(item.dimensions)
            if filters := item.filters():
                out.filters[name] = (filters["zlib"], filters["shuffle"], tuple(item.chunking()))
        for leaf, child in group.groups.items():
            visit(child, f"{prefix}{leaf}/")

    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        out.attributes["/"] = plain(file.__dict__)
        visit(file, "")
    return out


def raw_dtype(description):
    if isinstance(description, list):
        return np.dtype((raw_dtype(description[0]), tuple(description[1])))
    if isinstance(description, dict):
        return np.dtype(description | {"formats": [raw_dtype(f) for f in description["formats"]]})
    return np.dtype(description)


def raw_attributes(owner):
    def one(item):
        if "hex" not in item:
            return item["value"]
        values = np.frombuffer(bytes.fromhex(item["hex"]), raw_dtype(item["dtype"]))
        return values.reshape(item["shape"]).tolist()

    return {name: one(item) for name, item in owner["attributes"].items()}


def raw_parts(folder, name, item, records):
    """The records of a variable of an index, whose parts are runs or boxes, or one other index."""
    if item["parts"][0].get("nested"):
        table = folder / item["parts"][0]["file"]
        item = json.loads(Path(f"{table}.json").read_text())["variables"][name]
        return raw_parts(table.parent, name, item, records)
    rows = np.empty([records, *item["shape"]], raw_dtype(item["dtype"]))
    files = {part["file"] for part in item["parts"]}
    left, first = {file: np.atleast_2d(raw(folder / file).values[name]) for file in files}, 0
    for part in item["parts"]:
        if "count" in part:
            target = rows.reshape(records, -1)[:, first : first + part["count"]]
        else:
            box = (slice(a, a + n) for a, n in zip(part["start"], part["size"], strict=True))
            target = rows[(slice(None), *box)]
        count = int(np.prod(target.shape[1:]))
        target[...] = left[part["file"]][:records, :count].reshape(target.shape)
        left[part["file"]], first = left[part["file"]][:, count:], first + count
    return rows


def raw(path):
    about, out = json.loads(Path(f"{path}.json").read_text()), Contents()
    data = Path(path).read_bytes()
    out.attributes["/"] = raw_attributes(about)
    for name, item in about["variables"].items():
        dtype, shape, once = raw_dtype(item["dtype"]), item["shape"], item.get("once", False)
        first = [about["record_dimension"]] if "record_dimension" in about and not once else []
        records, start = (1, 0) if once else (about["records"], about.get("records_offset", 0))
        if "parts" in item:
            rows = raw_parts(Path(path).parent, name, item, records)
        else:
            count, step = int(np.prod(shape)), about["record_bytes"]
            offsets = [start + item["offset"] + r * step for r in range(records)]
            rows = [np.frombuffer(data, dtype, count, offset) for offset in offsets]
        out.values[name] = np.array(rows, dtype).reshape([records] * len(first) + shape)
        out.attributes[name] = raw_attributes(item)
        out.dimensions[name] = first + item.get("dimensions", [])
    return out


BP_TYPES = {"float": "f4", "float complex": "c8", "double complex": "c16"}


def bp_variable(file, name, facts, fill=None):
    steps = range(int(facts["AvailableStepsCount"]))
    shape = [int(size) for size in facts["Shape"].split(",") if size]
    if 0 in shape:
        return np.zeros([len(steps), *shape], facts["Type"].removesuffix("_t"))
    # FileReader.read() lacks this type, and ADIOS2 leaves alone what no block covers.
    if facts["Type"] == "float complex" or (fill is not None and shape):
        dtype = BP_TYPES.get(facts["Type"], facts["Type"].removesuffix("_t"))
        rows, variable = (
            np.full([len(steps), *shape], fill or 0, dtype),
            file.inquire_variable(name),
        )
        for step in steps:
            variable.set_step_selection([step, 1])
            file.engine.get(variable, rows[step, ...])
        return rows
    rows = [file.read(name, step_selection=[step, 1]) for step in steps]
    if facts["Type"] == "string":
        return np.array([np.asarray(row).item().encode() for row in rows])
    return np.array(rows).reshape(len(steps), *shape)


def bp(path):
    import adios2

    out = Contents()
    with adios2.FileReader(str(path)) as file:
        attributes = plain(
            {name: file.read_attribute(name) for name in file.available_attributes()}
        )
        out.attributes["/"] = attributes
        first = [attributes[key] for key in ["tailrace_record_dimension"] if key in attributes]
        for name, facts in file.available_variables().items():
            own = {k[len(name) + 1 :]: v for k, v in attributes.items() if k.startswith(f"{name}/")}
            values = bp_variable(file, name, facts, own.get("_FillValue"))
            if own.get("tailrace_type") == "string":
                values = as_strings(values)
            stepped = [] if "tailrace_once" in own else first
            out.values[name] = values if stepped else values[-1, ...]
            out.attributes[name] = own
            out.dimensions[name] = stepped + list(own.get("dimensions", []))
    return out


def beside_mesh(path):
    """What a VTKHDF file has outside its mesh."""
    out = hdf5(path)
    for table in vars(out).values():
        for name in [name for name in table if name.startswith(("VTKHDF/", "Tailrace/"))]:
            del table[name]
    return out


@functools.cache
def vtk_process():
    """It takes a second to start, so one serves all cases."""
    python, env = reader_program("python", needs="vtkmodules")
    script = Path(__file__).with_name("read_with_vtk.py")
    process = subprocess.Popen([python, "-P", script], stdin=PIPE, stdout=PIPE, text=True, env=env)
    atexit.register(process.communicate)
    return process


def vtk(path):
    """The steps that VTK finds, which must give it no cause for a warning."""
    process = vtk_process()
    print(path, file=process.stdin, flush=True)
    line = process.stdout.readline()
    if not line:
        vtk_process.cache_clear()
    assert line, f"VTK died reading {path}"
    found = json.loads(line)
    assert not found["messages"], found["messages"]
    return found["steps"]
