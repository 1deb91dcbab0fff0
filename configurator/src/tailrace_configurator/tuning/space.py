"""The settings that a search may try, and the user's limits on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from pydantic import JsonValue

from tailrace_configurator.errors import UsageError
from tailrace_configurator.replay.settings import Settings, changed
from tailrace_configurator.strategy.options import backend_can

Axes = dict[str, list[JsonValue]]
"""The values of each dotted key. None is Tailrace's default."""

FORMATS: dict[str, list[JsonValue]] = {
    "hdf5": ["hdf5"],
    "netcdf": ["pnetcdf", "netcdf"],
    "adios2": ["adios2"],
    "zarr": ["zarr"],
    "binary": ["mpiio"],
}
MOST_GRID_POINTS = 1000

_KEYS = ("backend", "files", "path", "transport", "async", "durable")
_SECTIONS = ("rearrange", "layout", "hints", "compress", "options")
# What a user asks for here is a need, not a matter of speed.
_NEVER_RESET = ("backend", "durable", "options.", "layout.pool")
_DEFAULT_WORDS = {"files": "shared", "async": "off", "compress.codec": "none"}


def _value(key: str, text: str) -> JsonValue:
    word = text.strip()
    if word.lower() in ("default", _DEFAULT_WORDS.get(key)):
        return None
    if word.isascii() and word.removeprefix("-").isdecimal() and len(word) < 20:
        return int(word)
    return word.lower() if key == "backend" else word


def parse_limits(allow: Sequence[str], file_format: str | None, one_file: bool) -> Axes:
    """`allow` holds KEY=VALUE,VALUE."""
    limits: Axes = {}
    for assignment in allow:
        key, _, values = assignment.partition("=")
        key = "compress.codec" if key.strip() == "compress" else key.strip()
        section, _, inner = key.partition(".")
        if not values.strip() or not (key in _KEYS or (section in _SECTIONS and inner)):
            raise UsageError(
                f"cannot use --allow {assignment}; write KEY=VALUE,VALUE, where KEY is one of "
                f"{', '.join(_KEYS)}, or lies in {', '.join(_SECTIONS)}, like rearrange.io_ranks"
            )
        given = [_value(key, value) for value in values.split(",") if value.strip()]
        limits[key] = list(dict.fromkeys([*limits.get(key, []), *given]))
    if file_format:
        _narrow(limits, "backend", FORMATS[file_format])
    if one_file:
        _narrow(limits, "files", [None])
        # The others write a directory, or a description beside the data.
        _narrow(limits, "backend", ["hdf5", "pnetcdf", "netcdf"])
    if None in limits.get("backend", []):
        raise UsageError("there is no default backend; name the ones that are allowed")
    return limits


def _narrow(limits: Axes, key: str, values: list[JsonValue]) -> None:
    limits[key] = [value for value in limits.get(key, values) if value in values]
    if not limits[key]:
        raise UsageError(f"the constraints leave no value for {key}; drop one of them")


def _counts(least: int, most: int) -> list[JsonValue]:
    """A few numbers from `least` to `most`, each a good factor from the last."""
    steps = (round(least * (most / least) ** (step / 3)) for step in range(4))
    return list(dict.fromkeys(steps))


@dataclass(frozen=True)
class Space:
    base: Settings
    limits: Axes
    ranks: int
    nodes: int = 1
    stripes: int = 0
    """The most that a file can have, where a user may choose."""
    compressible: bool = False
    overlaps: bool = False
    """There is compute time, or a later event, for a background write to hide behind."""
    kept: tuple[str, ...] = ()
    """Keys and sections that stay as they are in `base`, unless `limits` names them."""

    def _is_free(self, key: str) -> bool:
        return key in self.limits or not any(f"{key}.".startswith(f"{k}.") for k in self.kept)

    def allowed(self, changes: Settings) -> Settings:
        """The changes with the limits enforced, and without those that change nothing."""
        changes = {key: value for key, value in changes.items() if self._is_free(key)}
        result = changed(self.base, changes)
        forced = {
            key: values[0]
            for key, values in self.limits.items()
            if _value(key, str(result.get(key, "default"))) not in values
        }
        return {
            key: value
            for key, value in (changes | forced).items()
            if value != self.base.get(key) or key in self.limits
        }

    def label(self, changes: Settings) -> str:
        """The backend, and the settings that are not Tailrace's defaults."""
        settings = changed(self.base, changes)
        backend, others = settings.pop("backend"), spelled(dict(sorted(settings.items())))
        return f"{backend} with {others or 'defaults'}"[:2000]

    def defaults(self) -> Settings:
        return self.allowed({key: None for key in self.base if not key.startswith(_NEVER_RESET)})

    def axes(self, changes: Settings) -> Axes:
        """Around one candidate, the likeliest gains first."""
        now = changed(self.base, changes)
        backend = str(now["backend"])
        axes: Axes = {
            "rearrange.method": [None, "subset", "none"],
            "backend": ["hdf5", "pnetcdf", "mpiio", "adios2", "netcdf", "zarr"],
            "rearrange.io_ranks": [None, *_counts(self.nodes, min(self.ranks, 8 * self.nodes))],
        }
        if self.stripes:
            axes["layout.stripe_count"] = [
                None,
                *_counts(1, self.stripes),
                min(self.nodes, self.stripes),
            ]
            axes["layout.stripe_size"] = [None, "4MiB", "16MiB"]
        if backend_can(backend, "split") and self.ranks > 1:
            axes["files"] = [None, *["per_node"] * (1 < self.nodes < self.ranks), "per_rank"]
        if self.overlaps:
            axes["async"] = [None, "thread"]
        if self.compressible or "compress.codec" in now:
            axes["compress.codec"] = [None, "zstd", "deflate"]
        axes["rearrange.buffer"] = [None, "1MiB", "8MiB", "64MiB"]
        if backend == "zarr":  # It has one method and one path.
            del axes["rearrange.method"]
        elif backend_can(backend, "direct"):
            # `auto` is POSIX wherever that is safe, which a trial on fewer nodes cannot tell.
            axes["path"] = [None, "library"]
            if now.get("path") != "library":
                axes["transport"] = [None, "mpiio"]
        if now.get("transport") == "mpiio" or now.get("path") == "library":
            axes["hints.romio_cb_write"] = [None, "enable", "disable"]
            axes["hints.cb_buffer_size"] = [None, 4 << 20, 64 << 20]
        return {key: values for key, values in axes.items() if self._is_free(key)} | self.limits

    def grid(self) -> Iterator[Settings]:
        """Every mix of the user's values; without any, of the settings swept with IOR."""
        axes = {key: values for key, values in self.limits.items() if len(values) > 1}
        if not axes:
            usual = ("layout.stripe_count", "rearrange.io_ranks", "rearrange.buffer")
            axes = {key: values for key, values in self.axes({}).items() if key in usual}
        if prod(map(len, axes.values())) > MOST_GRID_POINTS:
            raise UsageError(f"the grid has over {MOST_GRID_POINTS:,} points; allow fewer values")
        for values in product(*axes.values()):
            yield self.allowed(dict(zip(axes, values, strict=True)))


def spelled(settings: Settings) -> str:
    words = (f"{key}={'default' if value is None else value}" for key, value in settings.items())
    return " ".join(", ".join(words).split())[:2000]
