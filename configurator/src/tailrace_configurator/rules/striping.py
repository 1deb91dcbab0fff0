"""Striping"""

from difflib import get_close_matches

from tailrace_configurator.profiles.storage import (
    LUSTRE_STRIPE_SIZE_LIMIT,
    LUSTRE_STRIPE_UNIT,
    is_stripe_size,
)
from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Fix, Problem, change, output_rule
from tailrace_configurator.strategy.plan import Output
from tailrace_configurator.strategy.suitable import Layout, suitable_layout
from tailrace_configurator.units import GIB, MIB, about_bytes, counted, spell_bytes

LARGE_FILE_BYTES = 10**9
TOO_FEW_STRIPES_FACTOR = 8
MOST_STRIPES_AN_OST = 32
_LAYOUT = ["layout"]


def _adopt(output: Output, layout: Layout) -> Fix:
    return change(output.settings["layout"], layout.as_setting())


def _widen(output: Output, cause: str, layout: Layout) -> Problem:
    setting = output.settings["layout"]
    remedy = f"use {layout.stripe_count}" if layout.stripe_count else "remove the layout"
    return Problem(setting, f"{cause}; {remedy}: {layout.reason}", _adopt(output, layout))


@output_rule("error", sources.LUSTRE, needs="layout.stripe_count")
def stripes_exceed_targets(output: Output) -> Problem | None:
    """A file cannot have more stripes than its file system or its pool has OSTs, or than the site
    allows. With overstriping, an OST holds up to 32."""
    system, count = output.filesystem, output.settings["layout.stripe_count"]
    if not system or not output.sets_layout:
        return None
    limit = system.stripe_limit(output.settings["layout.pool"].text)
    if output.settings["layout.overstripe"].integer and limit != system.max_stripe_count:
        limit = min(limit * MOST_STRIPES_AN_OST, system.max_stripe_count or count.integer)
    all_is_too_many = limit == system.max_stripe_count and limit != system.osts
    if count.integer <= limit and not (count.integer < 0 and all_is_too_many):
        return None
    cause = f"has {limit} OSTs" if limit == system.osts else f"gives a file at most {limit} stripes"
    message = f"stripe_count is {count.text}, but {system.name} {cause}; use {limit} or fewer"
    return Problem(count, message, change(count, limit))


@output_rule("error", sources.LUSTRE, needs="layout.stripe_size")
def illegal_stripe_size(output: Output) -> Problem | None:
    """Lustre takes only multiples of 64 KiB below 4 GiB."""
    size = output.settings["layout.stripe_size"]
    if is_stripe_size(size.integer):
        return None
    unit = MIB if size.integer > MIB // 2 else LUSTRE_STRIPE_UNIT
    nearest = max(1, round(size.integer / unit)) * unit
    legal = spell_bytes(nearest if nearest < LUSTRE_STRIPE_SIZE_LIMIT else 2 * GIB)
    cause = f"stripe_size is {size.integer:,} bytes, but must be a multiple of 64 KiB below 4 GiB"
    return Problem(size, f"{cause}; use {legal}", change(size, legal))


@output_rule("warning", sources.LUMI, needs="layout.stripe_size", general=_LAYOUT)
def stripe_size_below_site_minimum(output: Output) -> Problem | None:
    """Small stripes turn one write into many small requests."""
    size = output.settings["layout.stripe_size"]
    least = output.filesystem.advice.min_stripe_size if output.filesystem else None
    if not least or not 0 < size.integer < least:
        return None
    cause = f"{output.plan.site_name} advises no stripes below {about_bytes(least)}"
    return Problem(size, f"{cause}; raise stripe_size", change(size, spell_bytes(max(least, MIB))))


@output_rule("warning", sources.ARCHER2, general=_LAYOUT)
def large_file_on_one_stripe(output: Output) -> Problem | None:
    """A shared file of 1 GB or more on one stripe is written at one OST's speed, however many nodes
    write it."""
    if not output.shared or (output.bytes or 0) < LARGE_FILE_BYTES or output.stripes != 1:
        return None
    layout = suitable_layout(output)
    if (layout.stripe_count or output.default_stripes or 1) == 1:
        return None
    cause = f"{output.label} puts {about_bytes(output.bytes or 0)} in a file with one stripe"
    return _widen(output, cause, layout)


@output_rule("warning", sources.MACSIO, general=_LAYOUT)
def too_few_stripes(output: Output) -> Problem | None:
    """A count that suits a small job caps the bandwidth of a large one. This fires at an eighth of
    the advised count."""
    if not output.shared or (output.bytes or 0) < LARGE_FILE_BYTES or (output.stripes or 1) == 1:
        return None
    layout = suitable_layout(output)
    if (layout.stripe_count or 0) < TOO_FEW_STRIPES_FACTOR * (output.stripes or 1):
        return None
    cause = f"{output.label} puts {about_bytes(output.bytes or 0)} on {output.stripes} stripes"
    return _widen(output, cause, layout)


@output_rule("warning", sources.NERSC, needs="layout.stripe_count", general=_LAYOUT)
def stripes_exceed_file(output: Output) -> Problem | None:
    """Each stripe costs a request whenever the file is opened or listed, even if it holds
    nothing."""
    if output.file_bytes is None or output.appending or not output.sets_layout:
        return None
    count = output.settings["layout.stripe_count"]
    filled = max(1, -(-output.file_bytes // (output.stripe_size or MIB)))
    if count.integer == 0 or (output.stripes or 0) <= filled:
        return None
    cause = (
        f"a file of {about_bytes(output.file_bytes)} fills {filled} of its {output.stripes} stripes"
    )
    return Problem(count, f"{cause}; use fewer", _adopt(output, suitable_layout(output)))


@output_rule("note", sources.MACSIO, needs="layout.stripe_count", general=_LAYOUT)
def stripes_far_exceed_nodes(output: Output) -> Problem | None:
    """A stripe for each core was slower than a stripe for each node."""
    count, nodes = output.settings["layout.stripe_count"], output.nodes
    if not nodes or not output.sets_layout or count.integer <= 4 * nodes:
        return None
    layout = suitable_layout(output)
    if count.integer <= (layout.stripe_count or 0):
        return None
    cause = f"{counted(nodes, 'node')} cannot keep {count.integer} stripes busy"
    return Problem(count, f"{cause}; count nodes, not cores", _adopt(output, layout))


@output_rule("warning", sources.LUMI, needs="layout.stripe_count", general=_LAYOUT)
def many_striped_files(output: Output) -> Problem | None:
    """Many files already use every OST. Striping each one as well only adds contention."""
    count, osts = (
        output.settings["layout.stripe_count"],
        output.filesystem and output.filesystem.osts,
    )
    files, stripes = output.files or 1, output.stripes or 1
    if not osts or not output.sets_layout or 1 in (files, stripes) or files * stripes <= 2 * osts:
        return None
    layout = suitable_layout(output)
    if stripes <= (layout.stripe_count or 0):
        return None
    cause = f"{files:,} files of {stripes} stripes each compete for {osts} OSTs"
    return Problem(count, f"{cause}; use fewer stripes", _adopt(output, layout))


@output_rule("warning", sources.PROFILE, needs="layout")
def striping_not_allowed(output: Output) -> Problem | None:
    """Some sites keep layouts to their administrators."""
    system, layout = output.filesystem, output.settings["layout"]
    if not system or system.kind != "lustre" or system.can_stripe:
        return None
    cause = f"users of {output.plan.site_name} cannot set striping on {system.name}"
    return Problem(layout, f"{cause}; remove the layout", change(layout, None))


@output_rule("warning", sources.OLCF, needs="layout")
def striping_without_lustre(output: Output) -> Problem | None:
    """Only Lustre has these stripes. GPFS spreads every file itself, and DAOS has object
    classes."""
    place, layout = output.filesystem or output.location.local, output.settings["layout"]
    if not place or place.kind == "lustre":
        return None
    cause = f"this file is on {place.kind} storage, where striping has no effect"
    return Problem(layout, f"{cause}; remove the layout", change(layout, None))


@output_rule("error", sources.LUSTRE, needs="layout.pool")
def unknown_pool(output: Output) -> Problem | None:
    """A layout can name only a pool that the file system has."""
    system, pool = output.filesystem, output.settings["layout.pool"]
    if not system or not output.sets_layout or system.pools is None or system.pool(pool.text):
        return None
    names = [known.name for known in system.pools]
    nearest = [*get_close_matches(pool.text or "", names, n=1), system.advice.manual_pool][0]
    remedy = f"use {' or '.join(names)}" if names else "remove it"
    return Problem(pool, f"{system.name} has no pool {pool.text}; {remedy}", change(pool, nearest))


@output_rule("warning", sources.OLCF, needs="layout")
def layout_without_pool(output: Output) -> Problem | None:
    """A layout that names no pool inherits one, which on Frontier is the small flash pool."""
    wanted = output.filesystem.advice.manual_pool if output.filesystem else None
    pool = output.settings["layout.pool"]
    if not wanted or not output.sets_layout or pool.given:
        return None
    cause = f"on {output.plan.site_name}, a layout without a pool lands in the wrong one"
    return Problem(pool, f"{cause}; add `pool: {wanted}`", change(pool, wanted))


@output_rule("warning", sources.PROFILE, needs="layout", general=_LAYOUT)
def site_prefers_default_layout(output: Output) -> Problem | None:
    """A manual layout replaces the whole of a site's progressive one, which already widens as a
    file grows."""
    system = output.filesystem
    if not system or not output.sets_layout or len(system.default_layout or []) < 2:
        return None
    layout = suitable_layout(output)
    if not layout.from_site or layout.stripe_count:
        return None
    message = f"{layout.reason}; remove the layout"
    # An appended file may grow into the sizes where the site advises otherwise.
    fix = _adopt(output, layout)
    return Problem(output.settings["layout"], message, fix, "note" if output.appending else None)
