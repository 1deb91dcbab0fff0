"""Periods and rounding"""

from collections.abc import Iterator

from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Problem, Spot, change, output_rule, plan_rule
from tailrace_configurator.strategy.options import backend_can
from tailrace_configurator.strategy.plan import Output, Plan
from tailrace_configurator.units import about_bytes

_FEW_BITS = 7


@plan_rule("warning", sources.RUNTIME)
def accumulators_beyond_memory(plan: Plan) -> Problem | None:
    """A stream with a period keeps an array for each reduction, of doubles for a mean or a sum.
    This fires when those do not fit on a node beside the application's data."""
    sizes = {stream: stream.accumulator_bytes_per_node or 0 for stream in plan.streams}
    held, data = sum(sizes.values()), plan.data_bytes_per_node or 0
    if not plan.node_memory or not data <= plan.node_memory < data + held:
        return None
    cause = (
        f"reductions take {about_bytes(held)} beside {about_bytes(data)} of data, but a node has "
        f"{about_bytes(plan.node_memory)}"
    )
    largest = max(sizes, key=sizes.__getitem__)
    return Problem(
        largest.settings["period"], f"{cause}; reduce fewer variables, or use more nodes"
    )


@output_rule("note", sources.RUNTIME, needs="period")
def period_without_checkpoint(output: Output) -> Problem | None:
    """An unfinished record is saved with the strategy's checkpoints. Without any, a job that ends
    within a period leaves a partial record, and the next job another."""
    if output.plan.checkpoints:
        return None
    cause = f"a record of {output.period} that spans two jobs is written as two partial ones"
    return Problem(output.settings["period"], f"{cause}; add a checkpoint, even of the step alone")


@output_rule("warning", sources.RUNTIME)
def rounding_without_compression(output: Output) -> Problem | None:
    """Rounding loses precision, and saves space only once the zeros are compressed."""
    wasted = next((t for t in output.transfers if t.rounded and not t.compressed), None)
    if wasted is None or (output.backend == "adios2" and output.settings["options"].has_items):
        return None
    compress, name = output.settings["compress"], output.plan.variables[wasted.slot].symbol.name
    chosen = output.settings["backend"].given or output.settings["options"].has_items
    able = backend_can(output.backend, "deflate") or (output.backend == "pnetcdf" and not chosen)
    remedy = "add `compress: deflate`" if able else "use a format that compresses"
    return Problem(
        Spot((*output.settings.path, "write"), wasted.place),
        f"{name} is rounded but not compressed, so its file is no smaller; {remedy}",
        change(compress, "deflate") if able and not compress.given else None,
    )


@output_rule("warning", sources.NETCDF_ROUNDING)
def few_bits_kept(output: Output) -> Iterator[Problem]:
    """Bits are not digits: three bits make temperatures of 280 K multiples of 32 K. This fires
    below 7 bits, which are about two digits."""
    for bits, transfer in {t.kept_bits: t for t in output.transfers}.items():
        if 0 < bits < _FEW_BITS:
            yield Problem(
                Spot((*output.settings.path, "write"), transfer.place),
                f"with {bits} bits, values change by up to {2.0 ** -(bits + 1):.1%}; if decimal "
                f"digits were meant, write `digits: {bits}`",
            )
