"""Sizes and formats"""

from collections.abc import Iterator

from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Problem, Spot, change, output_rule, plan_rule
from tailrace_configurator.strategy.plan import Output, Plan
from tailrace_configurator.strategy.sizes import Variable
from tailrace_configurator.units import MIB, about_bytes
from tailrace_configurator.wording import ask_for_values

_MOST_OVERLAP = 4


def _declaration(variable: Variable) -> Spot:
    symbol = variable.symbol
    return Spot(("metadata" if symbol.metadata else "data", symbol.name), symbol.place)


@output_rule("error", sources.NETCDF)
def too_large_for_format(output: Output) -> Iterator[Problem]:
    """CDF-1 holds 2 GiB in a variable, and CDF-2 4 GiB. The backend itself is asked, with the sizes
    that this job would have."""
    if output.position is None:
        return
    version = output.settings["options.format"]
    fix = change(version, "cdf5") if version.text in ("cdf1", "cdf2") else None
    for transfer, variable in zip(output.transfers, output.variables, strict=True):
        size = (
            variable.rank_bytes(output.ranks)
            if output.alone
            else variable.extent_bytes(output.ranks)
        )
        kind, name = transfer.stored_kind or variable.symbol.kind, variable.symbol.name
        # Names and kinds were the compiler's to judge, so only a refusal of the size counts.
        refuse = output.plan.strategy.format_refusal
        refusal = size and refuse(output.position, name, kind, size)
        if refusal and not refuse(output.position, name, kind, -1):
            yield Problem(Spot((*output.settings.path, "write"), transfer.place), refusal, fix)


@plan_rule("error", sources.RUNTIME)
def unusable_value(plan: Plan) -> Iterator[Problem]:
    """A value that is given for the job must be for a declared name, and fit its type."""
    return (Problem(plan.settings, refusal) for refusal in plan.refused_values)


@plan_rule("error", sources.RUNTIME)
def invalid_size(plan: Plan) -> Iterator[Problem]:
    """The runtime's own evaluator works out each type from the values given, and refuses a negative
    size, an overflow, or a block outside its ghost cells."""
    for variable in plan.variables:
        if variable.problem and plan.job.values:
            yield Problem(_declaration(variable), f"{variable.problem}; check the values given")


@plan_rule("error", sources.RUNTIME)
def block_larger_than_array(plan: Plan) -> Iterator[Problem]:
    """A rank's box must lie inside the global array."""
    for variable in plan.variables if plan.job.values else ():
        own, whole = variable.local_shape, variable.global_shape
        if variable.symbol.layout == "box" and own and whole and any(map(int.__gt__, own, whole)):
            cause = f"a rank's block of {variable.symbol.name}, {own}, exceeds the whole, {whole}"
            yield Problem(_declaration(variable), f"{cause}; correct the sizes or the values given")


@plan_rule("error", sources.RUNTIME)
def selection_outside_array(plan: Plan) -> Iterator[Problem]:
    """`select` must lie inside the global array, and its stride and `coarsen` be at least 1."""
    for stream in plan.streams:
        path = (*stream.settings.path, "read" if stream.reading else "write")
        for transfer, variable in zip(stream.transfers, stream.variables, strict=True):
            if variable.reduced and variable.problem:
                cause = f"for {variable.symbol.name}, {variable.problem}"
                yield Problem(
                    Spot(path, transfer.place), f"{cause}; correct it or the values given"
                )


@plan_rule("warning", sources.RUNTIME)
def blocks_exceed_array(plan: Plan) -> Iterator[Problem]:
    """Boxes that are written may not overlap. If the ranks' typical blocks come to over four times
    the whole array, the values given are for another job, and so are the figures made from them."""
    written = (v for o in plan.outputs if not o.reading and o.ranks for v in o.variables)
    boxes = {v.symbol.name: v for v in written if v.symbol.layout == "box" and not v.reduced}
    for variable in boxes.values():
        own, whole = variable.local_shape, variable.global_shape
        if not (own and whole and plan.ranks) or any(map(int.__gt__, own, whole)):
            continue
        blocks, size = (variable.rank_bytes(None) or 0) * plan.ranks, variable.total_bytes(None)
        if size and blocks > _MOST_OVERLAP * size:
            yield Problem(
                _declaration(variable),
                f"the blocks of {variable.symbol.name} come to {about_bytes(blocks)} on "
                f"{plan.ranks:,} ranks, but the whole array has {about_bytes(size)}; correct the "
                "values given, or the job's size",
            )


@output_rule("note", sources.RUNTIME)
def large_replicated_variable(output: Output) -> Iterator[Problem]:
    """Without `global`, a stream stores one copy, and fails if ranks hold different bytes. For an
    array of 1 MiB or more, that is seldom what was meant."""
    if output.alone or output.position is None or (output.ranks or 1) == 1:
        return
    for transfer, variable in zip(output.transfers, output.variables, strict=True):
        if not variable.distributed and (size := variable.rank_bytes(None) or 0) >= MIB:
            cause = f"{variable.symbol.name} ({about_bytes(size)}) must be equal on all ranks"
            at = Spot((*output.settings.path, "write"), transfer.place)
            yield Problem(at, f"{cause}; if each holds a part, declare it with `global`")


@plan_rule("note", sources.RUNTIME)
def unknown_sizes(plan: Plan) -> Problem | None:
    """Rules about sizes are skipped until the values that they depend on are given."""
    if not plan.site or not plan.missing_values:
        return None
    names = set(plan.missing_values)
    variables = plan.variables + [v for stream in plan.streams for v in stream.variables]
    first = next(variable for variable in variables if names.intersection(variable.missing))
    remedy = ask_for_values(plan.missing_values)
    return Problem(_declaration(first), f"some sizes are unknown, and so unchecked; {remedy}")
