"""The data of a case: what the strategy says of a name, and each rank's buffer for it."""

import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Item:
    """`buffer` and each of `metadata` are functions of the rank. In the declaration, "@key" stands
    for the name of that metadata."""

    declaration: dict
    buffer: Callable
    metadata: dict = field(default_factory=dict)
    offsets: Callable | None = None  # Of blocks: where each begins in the buffer, in bytes.

    def blank(self, rank):
        """A buffer to read into."""
        like = self.buffer(rank)
        return np.ones(like.nbytes, np.uint8).view(like.dtype).reshape(like.shape)


def element(dtype):
    if dtype.names:
        members = {n: declare(dtype[n]) | {"disp": dtype.fields[n][1]} for n in dtype.names}
        return {"type": "record", "buffersize": dtype.itemsize, "members": members}
    if dtype.kind == "S":
        return {"type": "string", "size": dtype.itemsize}
    return {"type": dtype.name}


def declare(dtype, shape=()):
    shape = shape or dtype.shape
    if not shape:
        return element(dtype)
    return {"type": "array", "subtype": element(dtype.base), "size": list(shape)}


def ramp(*shape, dtype="f8", first=1):
    """Values that tell their position."""
    return (np.arange(np.prod(shape, dtype=int)) + first).astype(dtype).reshape(shape)


def local(value, dtype=None, **keys):
    """No `global`, unless `keys` give one. `value` is a function of the rank."""
    first = np.array(value(0), dtype)
    return Item(declare(first.dtype, first.shape) | keys, lambda rank: np.array(value(rank), dtype))


def replicated(values, dtype=None, **keys):
    return local(lambda rank: values, dtype, **keys)


def boxes(whole, starts, counts, ghost=0, **keys):
    def buffer(rank):
        inner = tuple(slice(s, s + c) for s, c in zip(starts[rank], counts[rank], strict=True))
        own = np.zeros([c + 2 * ghost for c in counts[rank]], whole.dtype)
        own[tuple(slice(ghost, ghost + n) for n in whole[inner].shape)] = whole[inner]
        return own

    declaration = declare(whole.dtype, [f"$@count[{d}] + {2 * ghost}" for d in range(whole.ndim)])
    if ghost:
        declaration |= {"start": [ghost] * whole.ndim, "subsize": "$@count"}
    declaration["global"] = {"size": list(whole.shape), "start": "$@start"}
    metadata = {"start": starts.__getitem__, "count": counts.__getitem__}
    return Item(declaration | keys, buffer, metadata)


def blocks(whole, owned, ghost=0, **keys):
    """`owned` has each rank's list of boxes, as (start, size). Its buffer is one block after
    another, whose ghost cells hold what a blank buffer does."""

    def block(start, size):
        shape = [n + 2 * ghost for n in size]
        own = np.ones(np.prod(shape) * whole.itemsize, np.uint8).view(whole.dtype).reshape(shape)
        inner = whole[tuple(slice(s, s + n) for s, n in zip(start, size, strict=True))]
        own[tuple(slice(ghost, ghost + n) for n in inner.shape)] = inner
        return own.ravel()

    def buffer(rank):
        return np.concatenate([np.zeros(0, whole.dtype), *(block(*box) for box in owned[rank])])

    def offsets(rank):
        return np.cumsum([0, *(block(*box).nbytes for box in owned[rank])])[:-1]

    declaration = {"type": "blocks", "subtype": element(whole.dtype), "count": "$@count[0]"}
    declaration |= {"starts": "@starts", "sizes": "@sizes", "ghost": ghost}
    declaration["global"] = {"size": list(whole.shape)}
    metadata = {
        "count": lambda rank: [len(owned[rank])],
        "starts": lambda rank: [start for start, _ in owned[rank]],
        "sizes": lambda rank: [size for _, size in owned[rank]],
    }
    return Item(declaration | keys, buffer, metadata, offsets)


def covered(whole, owned, fill=0):
    """What a file holds of these blocks."""
    expected = np.full_like(whole, fill)
    for start, size in itertools.chain(*owned):
        inside = tuple(slice(s, s + n) for s, n in zip(start, size, strict=True))
        expected[inside] = whole[inside]
    return expected


def scatter(random, shape, ranks, cuts=12, kept=1.0):
    """Cut an array into boxes at random, and deal a part of them to the ranks."""
    boxes = [(np.zeros(len(shape), int), np.array(shape))]
    for _ in range(cuts):
        start, size = boxes.pop(random.integers(len(boxes)))
        step = np.eye(len(shape), dtype=int)[random.integers(len(shape))]
        at = random.integers(size @ step + 1)
        boxes += [(start, size - step * (size - at)), (start + step * at, size - step * at)]
    owned = [[] for _ in range(ranks)]
    for box in boxes:
        if random.random() < kept:
            owned[random.integers(ranks)].append(box)
    return owned


def rows(pieces, **keys):
    declaration = declare(pieces[0].dtype, ["$@count[0]", *pieces[0].shape[1:]])
    declaration["global"] = "concatenate"
    return Item(declaration | keys, pieces.__getitem__, {"count": lambda r: [len(pieces[r])]})


def mapped(whole, maps, base=0, **keys):
    """Skipped entries hold what a blank buffer does, so reading must give the same buffer."""
    maps = [np.array(indices, np.int64) for indices in maps]

    def buffer(rank):
        own = np.ones(len(maps[rank]) * whole.itemsize, np.uint8).view(whole.dtype)
        valid = (maps[rank] >= base) & (maps[rank] < whole.size + base)
        own[valid] = whole.ravel()[maps[rank][valid] - base]
        return own

    declaration = declare(whole.dtype, ["$@count[0]"])
    declaration["global"] = {"size": list(whole.shape), "map": "@map", "base": base}
    metadata = {"count": lambda rank: [len(maps[rank])], "map": maps.__getitem__}
    return Item(declaration | keys, buffer, metadata)


def declarations(items):
    """A strategy's `metadata` and `data`."""
    metadata, data = {}, {}
    for name, item in items.items():
        data[name] = json.loads(json.dumps(item.declaration).replace("@", f"{name}_"))
        for key, values in item.metadata.items():
            size = f"${name}_count[0]" if key == "map" else len(values(0))
            if key in ("starts", "sizes"):
                size = [f"${name}_count[0]", len(item.declaration["global"]["size"])]
            metadata[f"{name}_{key}"] = {"type": "array", "subtype": "int64", "size": size}
    return {"metadata": metadata, "data": data}
