"""Where files go"""

from collections.abc import Iterator

from tailrace_configurator.rules import sources
from tailrace_configurator.rules.base import Problem, Spot, change, output_rule, plan_rule
from tailrace_configurator.strategy.plan import Output, Plan
from tailrace_configurator.strategy.setting import Setting
from tailrace_configurator.units import about_bytes
from tailrace_configurator.wording import worded


def _elsewhere(plan: Plan) -> str:
    for system in plan.site.filesystems if plan.site else []:
        if system.kind in ("lustre", "gpfs", "daos") and system.role != "home":
            return f"write to {system.mount or system.name}"
    return "write to a parallel file system"


@output_rule("warning", sources.PROFILE)
def output_on_home(output: Output) -> Problem | None:
    """Home directories have small quotas and few servers, and everyone's logins depend on them."""
    if not output.location.home:
        return None
    cause = f"{output.label} writes to a home file system"
    return Problem(output.target, f"{cause}; {_elsewhere(output.plan)}")


@output_rule("warning", sources.PROFILE)
def output_on_nfs(output: Output) -> Problem | None:
    """NFS sends every node's writes through one server, and needs a lock around each."""
    system = output.filesystem
    if not system or system.kind != "nfs" or output.location.home:
        return None
    cause = f"{output.label} writes to {system.name}, which is NFS"
    return Problem(output.target, f"{cause}; {_elsewhere(output.plan)}")


@output_rule("error", sources.PROFILE, reads=True)
def shared_file_on_local_disk(output: Output) -> Problem | None:
    """Each node would see a different file under the one name."""
    is_local = output.location.local or (output.filesystem and output.filesystem.kind == "local")
    if not is_local or output.alone or (output.nodes or 1) == 1:
        return None
    cause = (
        f"{output.nodes} nodes share the file of {output.label}, but it is on each one's own disk"
    )
    return Problem(output.target, f"{cause}; {_elsewhere(output.plan)}")


@output_rule("error", sources.ARCHER2, reads=True)
def not_on_compute_nodes(output: Output) -> Problem | None:
    """Some file systems are mounted on login nodes only."""
    system = output.filesystem
    if not system or system.on_compute_nodes is not False:
        return None
    cause = f"compute nodes cannot see {system.name}"
    return Problem(output.target, f"{cause}; {_elsewhere(output.plan)}")


@output_rule("error", sources.HDF5, reads=True)
def no_file_locks(output: Output) -> Problem | None:
    """HDF5 cannot open a file where locking fails, unless it is told not to lock."""
    system, locking = output.filesystem, output.settings["options.locking"]
    if not system or system.locking is not False or not locking.integer:
        return None
    message = f"{system.name} has no file locks; set `options: {{locking: false}}`"
    return Problem(locking, message, change(locking, False))


@output_rule("error", sources.PROFILE)
def larger_than_file_system(output: Output) -> Problem | None:
    """One write must fit in the file system, or in the pool that its layout names."""
    system = output.filesystem
    holder = system and (system.pool(output.settings["layout.pool"].text) or system)
    if (
        not holder
        or not holder.capacity
        or output.compressed
        or (output.bytes or 0) <= holder.capacity
    ):
        return None
    cause = (
        f"{about_bytes(output.bytes or 0)} do not fit in {holder.name}'s "
        f"{about_bytes(holder.capacity)}"
    )
    return Problem(output.target, f"{cause}; write less, or elsewhere")


@plan_rule("note", sources.PROFILE)
def storage_needs_request(plan: Plan) -> Iterator[Problem]:
    """Some storage is there only for jobs that ask the scheduler for it."""
    wanted: dict[str, Setting] = {}
    for output in plan.outputs:
        place = output.filesystem or output.location.local
        if place and place.request:
            wanted.setdefault(place.request, output.target)
    for checkpoint in plan.checkpoints:
        if checkpoint.disk and checkpoint.disk.request:
            wanted.setdefault(checkpoint.disk.request, checkpoint.levels["local.dir"])
    for request, setting in wanted.items():
        yield Problem(setting, f"jobs get this storage only on request; submit with `{request}`")


@plan_rule("note", sources.PROFILE)
def unknown_file_system(plan: Plan) -> Problem | None:
    """Rules about storage are skipped for a path that is on none of the profile's file systems."""
    for output in plan.outputs if plan.site else ():
        place = output.location
        if not (place.filesystem or place.local or place.home):
            cause = (
                f"the profile of {plan.site_name} does not say what this path is on, so its "
                "storage is unchecked"
            )
            remedy = worded(
                command="give --dir, or --set env.NAME=PATH for a variable",
                page="use a relative path, or one on a file system of the site",
            )
            return Problem(output.target, f"{cause}; {remedy}")
    return None


@plan_rule("error", sources.PROFILE)
def plugin_not_installed(plan: Plan) -> Iterator[Problem]:
    """A site's installation may be built without some backends, hooks or checkpoint engines."""
    installed = plan.site.plugins if plan.site else None
    if installed is None:
        return
    used: list[tuple[str, Setting | Spot]] = [
        (o.backend, o.settings["backend"]) for o in plan.outputs + plan.live
    ]
    used += [(name, Spot(("plugins", name), place)) for name, place in plan.strategy.hooks.items()]
    engines = [checkpoint.settings["engine"] for checkpoint in plan.checkpoints]
    used += [
        (engine.text, engine) for engine in engines if engine.text and engine.text != "builtin"
    ]
    own_folder = plan.settings["plugin_path"].has_items
    for name, at in used:
        if name not in installed:
            cause = f"Tailrace on {plan.site_name} lacks the {name} plugin"
            remedy = (
                f"use one of {', '.join(installed) or 'its own'}, or build it and name its "
                "folder in plugin_path"
            )
            yield Problem(at, f"{cause}; {remedy}", severity="note" if own_folder else None)
