"""What a strategy asks of its kit."""

from tailrace_configurator.check import check
from tailrace_configurator.kit.model import KitJob
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job


def fitted_job(job: KitJob, site: Profile, source: StrategyText, values: dict[str, str]) -> KitJob:
    """The job with the strategy's plugins and largest shared file. One with errors adds nothing."""
    nodes = site.on_partition(job.partition).nodes
    run = Job(
        nodes=job.nodes or 1,
        ranks_per_node=job.ranks_per_node or nodes.usable_cores or nodes.cores,
        partition=job.partition,
        directory=job.directory,
        values=values,
    )
    plan = check(source, site, run).plan
    if plan is None:
        return job
    plugins = {output.backend for output in plan.outputs + plan.live} | set(plan.strategy.hooks)
    plugins |= {"fti" for checkpoint in plan.checkpoints if checkpoint.uses_fti}
    # What a .nc file holds chooses its reader.
    plugins |= {"netcdf" for o in plan.outputs if o.reading and o.backend == "pnetcdf"}
    sizes = [o.file_bytes for o in plan.outputs if o.shared and not o.reading and o.file_bytes]
    largest = job.file_size or max(sizes, default=None)
    return job.model_copy(
        update={"plugins": sorted({*plugins, *job.plugins}), "file_size": largest}
    )
