"""zarr-python, tensorstore and xarray, for zarr_client.py. Calls and their results are pickles on
the standard streams."""

import base64
import pickle
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np
import tensorstore
import zarr


def in_tensorstore(path, **spec):
    return {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{path}/"}} | spec


def tensorstore_reads(path):
    return tensorstore.open(in_tensorstore(path)).result().read().result()


def contents(path):
    """zarr-python goes by the consolidated metadata, and tensorstore by each array's own."""
    root = zarr.open_group(Path(path), mode="r", use_consolidated=True)
    out = {"values": {}, "attributes": {"/": dict(root.attrs)}, "dimensions": {}, "filters": {}}
    for name, node in root.members(max_depth=None):
        attributes = out["attributes"][name] = dict(node.attrs)
        if isinstance(node, zarr.Group):
            continue
        values = out["values"][name] = np.asarray(node[...], node.dtype)
        if node.dtype.kind not in "SU":  # tensorstore has no strings.
            other = tensorstore_reads(f"{path}/{name}")
            np.testing.assert_array_equal(other, values, name, strict=True)
        if node.dtype.kind == "f" and "_FillValue" in attributes:
            attributes["_FillValue"] = np.frombuffer(base64.b64decode(attributes["_FillValue"]))[0]
        out["dimensions"][name] = list(node.metadata.dimension_names or ())
        deflated = any(isinstance(codec, zarr.codecs.GzipCodec) for codec in node.compressors)
        out["filters"][name] = (deflated, False, node.chunks)
    return out


def xarray_reads(path, **options):
    import xarray

    with xarray.open_zarr(path, chunks=None, **options) as data:
        return {name: (v.dims, v.values, v.attrs) for name, v in data.variables.items()}


def xarray_writes(path, variables, **options):
    import xarray

    xarray.Dataset(variables).to_zarr(path, **options)


def zarr_writes(path, name, values, region=..., **options):
    group = zarr.open_group(path, mode="a", zarr_format=options.pop("zarr_format", 3))
    array = group.create_array(name, shape=values.shape, dtype=values.dtype, **options)
    array[region] = values[region]


def tensorstore_writes(path, values, **metadata):
    spec = in_tensorstore(path, metadata=metadata)
    array = tensorstore.open(spec, create=True, dtype=values.dtype, shape=values.shape).result()
    array.write(values).result()


def serve():
    warnings.simplefilter("error")
    # Strings of a fixed length and consolidated metadata are extensions of the specification.
    warnings.filterwarnings("ignore", message=".*(Zarr V3|format 3) specification")
    while sys.stdin.buffer.peek(1):
        function, arguments, keywords = pickle.load(sys.stdin.buffer)
        try:
            answer = None, globals()[function](*arguments, **keywords)
        except Exception:
            answer = traceback.format_exc(), None
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
