"""MPI-IO hints"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from tailrace_configurator.documents.edit import rename_at
from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Fix, Problem, change, drop, output_rule, together
from tailrace_configurator.strategy.plan import Output
from tailrace_configurator.units import parse_bytes

_MOST_GUESSES = 50
_NUMBER = "-?[0-9]+"
_SWITCH = "enable|disable|automatic"
_TRUTH = "true|false"
_ROMIO_ONLY = ("ompio",)
_CRAY_ONLY = ("romio", "ompio")
_OMPIO_ONLY = ("romio", "cray")

# Each hint's values, and the MPI-IO layers that are known to ignore it.
_HINTS: dict[str, tuple[str, tuple[str, ...]]] = {
    "striping_factor": (_NUMBER, ()),
    "striping_unit": (_NUMBER, ()),
    "cb_nodes": (_NUMBER, ()),
    "cb_buffer_size": (_NUMBER, ()),
    "cb_config_list": (".+", _ROMIO_ONLY),
    "romio_cb_write": (_SWITCH, _ROMIO_ONLY),
    "romio_cb_read": (_SWITCH, _ROMIO_ONLY),
    "romio_ds_write": (_SWITCH, _ROMIO_ONLY),
    "romio_ds_read": (_SWITCH, _ROMIO_ONLY),
    "romio_no_indep_rw": (_TRUTH, _ROMIO_ONLY),
    "ind_wr_buffer_size": (_NUMBER, _ROMIO_ONLY),
    "ind_rd_buffer_size": (_NUMBER, _ROMIO_ONLY),
    "romio_lustre_co_ratio": (_NUMBER, _ROMIO_ONLY),
    "romio_daos_chunk_size": (_NUMBER, _ROMIO_ONLY),
    "romio_daos_obj_class": (".+", _ROMIO_ONLY),
    "cray_cb_nodes_multiplier": (_NUMBER, _CRAY_ONLY),
    "cray_cb_write_lock_mode": (_NUMBER, _CRAY_ONLY),
    "collective_buffering": (_TRUTH, ("romio",)),
    "stripe_size": (_NUMBER, _OMPIO_ONLY),
    "stripe_width": (_NUMBER, _OMPIO_ONLY),
}
_LAYOUT_KEYS = {"striping_factor": "stripe_count", "striping_unit": "stripe_size"}
_LAYER_NAMES = {"romio": "ROMIO", "cray": "Cray MPICH", "ompio": "Open MPI's OMPIO"}
_LAYER_OF_FAMILY = {
    "cray-mpich": "cray",
    "mpich": "romio",
    "mvapich": "romio",
    "intel-mpi": "romio",
}


@output_rule("warning", sources.RUNTIME, needs="hints", reads=True, general=["hints"])
def hints_unused(output: Output) -> Problem | None:
    """Hints reach MPI-IO only with `path: library` or `transport: mpiio`. They do not choose it."""
    hints = output.settings["hints"]
    # PnetCDF reads its own hints when it lays out the file, whoever writes the data.
    idle = [hint.key for hint in hints if not hint.key.startswith("nc_")]
    if not output.filesystem or output.filesystem.kind == "lustre":
        idle = [key for key in idle if key not in _LAYOUT_KEYS]
    if output.uses_mpiio is not False or not idle:
        return None
    has_choice = output.direct and output.backend != "zarr"
    remedy = "remove them, or set `transport: mpiio`" if has_choice else "remove them"
    message = f"{output.label} does not go through MPI-IO, so its hints have no effect; {remedy}"
    return Problem(hints, message, drop(hints, *idle))


@output_rule("warning", sources.MPIIO, needs="hints", reads=True)
def hint_ignored_by_mpi(output: Output) -> Iterator[Problem]:
    """An MPI library drops another library's hints without a word."""
    site, hints = output.plan.site, output.settings["hints"]
    layer = site and (site.mpi.io or _LAYER_OF_FAMILY.get(site.mpi.family or ""))
    for hint in hints if layer else ():
        if layer and layer in _HINTS.get(hint.key, ("", ()))[1]:
            cause = f"{output.plan.site_name} has {_LAYER_NAMES[layer]}, which ignores {hint.key}"
            yield Problem(hint, f"{cause}; remove it", drop(hints, hint.key))


@output_rule("warning", sources.MPIIO, needs="hints", reads=True, general=["hints"])
def misspelt_hint(output: Output) -> Iterator[Problem]:
    """A hint with a wrong name is dropped without a word. One unlike any known hint is left
    alone."""
    hints = output.settings["hints"]
    for hint in islice((hint for hint in hints if hint.key not in _HINTS), _MOST_GUESSES):
        for nearest in get_close_matches(hint.key[:64].lower(), _HINTS, n=1, cutoff=0.85):
            rename = Fix(description=f"Rename to {nearest}", edits=[rename_at(hint.path, nearest)])
            fix = drop(hints, hint.key) if hints.entry(nearest).given else rename
            yield Problem(hint, f"{hint.key} is not a known hint; did you mean {nearest}?", fix)


@output_rule("warning", sources.MPIIO, needs="hints", reads=True)
def bad_hint_value(output: Output) -> Iterator[Problem]:
    """MPI-IO knows no units, so it reads 16MiB as 16 bytes, and it drops words that it does not
    know."""
    hints = output.settings["hints"]
    for hint in hints:
        values, text = _HINTS.get(hint.key, (".*", ()))[0], (hint.text or "").lower()
        if re.fullmatch(values, text, re.S):
            continue
        meant: int | str | None = None
        if values == _SWITCH:
            meant = {"true": "enable", "false": "disable", "auto": "automatic"}.get(text)
        elif re.fullmatch(r"[0-9]{1,9} ?[kmg]i?b", text):
            meant = parse_bytes(text)
        wanted = "a plain number" if values == _NUMBER else values.replace("|", " or ")
        fix = drop(hints, hint.key) if meant is None else change(hint, meant)
        yield Problem(hint, f"MPI-IO cannot read {hint.key}: {hint.text}; give {wanted}", fix)


@output_rule("warning", sources.MPIIO, needs="hints", general=["hints"])
def striping_by_hints(output: Output) -> Problem | None:
    """The runtime takes striping hints as a layout, but they cannot name a pool, and the rules
    about striping read only `layout`."""
    hints, system = output.settings["hints"], output.filesystem
    given = [hint for hint in hints if hint.key in _LAYOUT_KEYS]
    if not given or not system or system.kind != "lustre":
        return None
    if all(hint.key in system.advice.hints for hint in given):
        return None
    fix = drop(hints, *(hint.key for hint in given))
    if not output.settings["layout"].given:
        layout = {
            _LAYOUT_KEYS[h.key]: int(h.text)
            for h in given
            if h.text and re.fullmatch("[0-9]{1,10}|-1", h.text)
        }
        if layout and layout.get("stripe_count", 0) <= system.stripe_limit():
            fix = together(fix, change(output.settings["layout"], layout))
    return Problem(
        given[0], f"{given[0].key} sets a layout that cannot be checked; use `layout`", fix
    )
