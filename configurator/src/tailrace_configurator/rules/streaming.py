"""Streaming"""

from collections.abc import Iterator

from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Problem, plan_rule
from tailrace_configurator.strategy.plan import Plan
from tailrace_configurator.units import about_bytes


@plan_rule("warning", sources.RUNTIME)
def queue_beyond_memory(plan: Plan) -> Iterator[Problem]:
    """A slow reader fills a stream's queue, which holds copies of the steps beside the
    application's data."""
    data = plan.data_bytes_per_node or 0
    for stream in plan.live:
        held = stream.queue_bytes_per_node
        if held and plan.node_memory and data <= plan.node_memory < data + held:
            cause = (
                f"the queue of {stream.label} takes {about_bytes(held)} beside {about_bytes(data)} "
                f"of data, but a node has {about_bytes(plan.node_memory)} of memory"
            )
            yield Problem(stream.queue, f"{cause}; shorten it, or send less with `coarsen`")


@plan_rule("note", sources.RUNTIME)
def job_waits_for_reader(plan: Plan) -> Iterator[Problem]:
    """A batch job that waits for a reader uses up its time if none is started."""
    for stream in plan.live:
        readers = stream.live_option("wait_for_readers", "RendezvousReaderCount")
        if readers.integer or (readers.text or "").strip("+0 "):
            cause = f"the first write of {stream.label} waits, without a limit, for its readers"
            yield Problem(readers, f"{cause}; start them in the job's script")
