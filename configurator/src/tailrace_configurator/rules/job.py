"""The job"""

from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Problem, change, plan_rule, together
from tailrace_configurator.strategy.plan import Plan
from tailrace_configurator.units import counted
from tailrace_configurator.wording import worded


@plan_rule("error", sources.PROFILE)
def job_exceeds_machine(plan: Plan) -> Problem | None:
    """A job cannot have more nodes than the machine has of that kind."""
    count = plan.site.nodes.count if plan.site else None
    if not plan.site or not count or (plan.nodes or 0) <= count:
        return None
    others = worded(command=", or another --partition", page=", or another partition")
    others *= bool(plan.site.partitions)
    cause = f"the job has {plan.nodes:,} nodes, but {plan.site_name} has {count:,}"
    return Problem(plan.settings, f"{cause}; use fewer{others}")


@plan_rule("note", sources.PROFILE)
def ranks_exceed_cores(plan: Plan) -> Problem | None:
    """Ranks that share a core slow every collective call."""
    cores = plan.site and (plan.site.nodes.usable_cores or plan.site.nodes.cores)
    if not cores or (plan.job.ranks_per_node or 0) <= cores:
        return None
    cause = f"a node runs {plan.job.ranks_per_node} ranks, but offers {counted(cores, 'core')}"
    return Problem(plan.settings, f"{cause}; check the ranks a node")


@plan_rule("error", sources.RUNTIME)
def servers_leave_no_ranks(plan: Plan) -> Problem | None:
    """Server ranks are taken from those that the launcher starts on each node."""
    ranks, servers = plan.job.ranks_per_node, plan.settings["servers"]
    if not ranks or plan.servers_per_node < ranks:
        return None
    served = [part.settings["async"] for part in plan.background if part.mode == "server"]
    fix = together(change(servers, None), *(change(setting, "thread") for setting in served))
    cause = (
        f"{counted(plan.servers_per_node, 'server')} on each node leave none of its {ranks} "
        "to compute"
    )
    return Problem(servers["per_node"], f"{cause}; start more ranks, or use `async: thread`", fix)


@plan_rule("note", sources.PROFILE)
def unknown_job_size(plan: Plan) -> Problem | None:
    """Rules about scale are skipped until the job's size is given."""
    if not plan.site or plan.ranks:
        return None
    cause = "the job's size is unknown, so its scale is unchecked"
    remedy = worded(
        command="give --nodes and --ranks-per-node", page="fill in Nodes and Ranks a node"
    )
    return Problem(plan.settings, f"{cause}; {remedy}")


@plan_rule("note", sources.PROFILE)
def retired_site(plan: Plan) -> Problem | None:
    """Retired machines are shipped to compare with published results."""
    if not plan.site or not plan.site.retired:
        return None
    return Problem(plan.settings, f"{plan.site_name} is retired; choose the site that you run on")
