"""Scripts of <tailrace/file.h>'s calls, for file_calls.c."""

import json

import numpy as np
from harness.launch import BUILD, launch

CREATE, UPDATE, READ = range(3)


def words(argument):
    if isinstance(argument, list | tuple | np.ndarray):
        flat = np.asarray(argument, np.int64).ravel()
        return " ".join(map(str, [flat.size, *flat]))
    return str(int(argument) if isinstance(argument, bool) else argument)


class Decomposition:
    """`indices` has each rank's flat indices, in the order of its memory; -1 is skipped."""

    def __init__(self, number, indices):
        self.number, self.indices = number, indices

    def take(self, array, rank):
        own = self.indices[rank]
        return np.where(own < 0, -1, array.ravel()[own])


class Calls:
    def __init__(self, folder, ranks, nodes=None):
        self.folder, self.ranks, self.nodes = folder, ranks, nodes
        self.lines, self.checks, self.wanted = [], [], []
        self.names, self.decompositions = {}, 0

    def call(self, *arguments, fails=None, **expected):
        """An argument, or `fails`, may be a function of the rank."""

        def of(value, rank):
            return value(rank) if callable(value) else value

        ranks = range(self.ranks)
        self.lines.append([" ".join(words(of(a, rank)) for a in arguments) for rank in ranks])
        self.checks.append(
            [(of(fails, rank), {k: of(v, rank) for k, v in expected.items()}) for rank in ranks]
        )

    def open(self, path, mode, settings=None, colour=-1, **how):
        self.call("open", path, mode, colour, json.dumps(settings or {}), **how)

    def boxes(self, shape, boxes, **how):
        """`boxes` has a list of (start, size) for each rank."""
        whole = np.arange(np.prod(shape)).reshape(shape)

        def cells(start, size):
            return whole[tuple(slice(a, a + n) for a, n in zip(start, size, strict=True))].ravel()

        indices = [np.concatenate([whole.ravel()[:0], *(cells(*b) for b in own)]) for own in boxes]
        columns = [lambda rank, k=k: [box[k] for box in boxes[rank]] for k in (0, 1)]
        return self._decompose("boxes", shape, indices, columns, how)

    def map(self, shape, indices, **how):
        indices = [np.asarray(own, np.int64) for own in indices]
        return self._decompose("map", shape, indices, [lambda rank: indices[rank] + 1], how)

    def _decompose(self, verb, shape, indices, lists, how):
        self.decompositions += 1
        self.call(verb, self.decompositions, shape, *lists, **how)
        return Decomposition(self.decompositions, indices)

    def _slot(self, name):
        return self.names.setdefault(name, len(self.names))

    def define(self, name, shape, chunk=(), fill=False, appended=False, **how):
        self.call("define", self._slot(name), name, shape, chunk, fill, appended, **how)

    def inquire(self, name, **how):
        self.call("inquire", self._slot(name), name, **how)

    def put(self, name, array, decomposition=None, record=-1, **how):
        number = decomposition.number if decomposition else -1
        values = (lambda rank: decomposition.take(array, rank)) if decomposition else array.ravel()
        self.call("put", self._slot(name), record, number, values, **how)

    def get(self, name, array, decomposition=None, record=-1, **how):
        """The next wait must give the values of `array`."""
        own = [
            decomposition.take(array, rank) if decomposition else array.ravel()
            for rank in range(self.ranks)
        ]
        self.wanted.append(own)
        number = decomposition.number if decomposition else -1
        unread = [np.full(values.size, -1) for values in own]
        self.call("get", self._slot(name), record, number, unread.__getitem__, **how)

    def complete(self, verb, fails=None):
        wanted, self.wanted = self.wanted, []
        got = {} if fails else {"got": lambda rank: [own[rank].tolist() for own in wanted]}
        self.call(verb, fails=fails, **got)

    def run(self, **how):
        (self.folder / "strategy.yaml").write_text("on_error: return\n")
        for rank in range(self.ranks):
            text = "".join(line[rank] + "\n" for line in self.lines)
            (self.folder / f"calls.{rank}").write_text(text)
        launch(
            [BUILD / "bin/tailrace-file-calls"], self.folder, self.ranks, nodes=self.nodes, **how
        )
        for rank in range(self.ranks):
            results = (self.folder / f"results.{rank}").read_text().splitlines()
            for line, checks, text in zip(self.lines, self.checks, results, strict=True):
                result, (fails, expected) = json.loads(text), checks[rank]
                place = f"rank {rank}, {line[rank][:80]}: {result['message']}"
                assert bool(result["status"]) == bool(fails), place
                assert (fails or "") in result["message"], place
                assert {key: result[key] for key in expected} == expected, place
        self.lines, self.checks = [], []
