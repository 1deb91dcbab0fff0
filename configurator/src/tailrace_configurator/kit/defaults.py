"""site-defaults.yaml: what the runtime uses where a strategy leaves a setting open."""

from collections.abc import Iterator
from typing import Any

from tailrace_configurator.documents.typed import dump, plain
from tailrace_configurator.kit.model import KitFile
from tailrace_configurator.kit.shell import HOST_VARIABLE
from tailrace_configurator.kit.target import Target, roots
from tailrace_configurator.profiles.storage import FileSystem, StripeBand
from tailrace_configurator.units import MIB, spell_bytes

DEFAULTS_VERSION = 1
# The others change which files appear, or need what only a strategy can promise.
DEFAULTABLE = ("layout", "rearrange", "transport", "hints")


def _template(path: str, fallback: str = "") -> str:
    """A profile's path in the strategy's template language."""
    pieces = HOST_VARIABLE.split(path)
    texts = [text.replace("\\", "\\\\").replace("$", "\\$") for text in pieces[::3]]
    names = [bare or braced for bare, braced in zip(pieces[1::3], pieces[2::3], strict=True)]
    variables = [f"${{env.{name}{fallback}}}" for name in names]
    return "".join(a + b for a, b in zip(texts, [*variables, ""], strict=True))


def band_layout(system: FileSystem, band: StripeBand) -> dict[str, Any]:
    """The band as a stream's `layout`. For `nodes`, the count is the most that may be used."""
    if band.stripe_count == "inherit" or not system.can_stripe:
        return {}
    pool = band.pool or system.advice.manual_pool
    limit = system.stripe_limit(pool)
    counts = {"nodes": limit, "all": system.osts or system.max_stripe_count or -1}
    wanted = counts[band.stripe_count] if isinstance(band.stripe_count, str) else band.stripe_count
    size = band.stripe_size or max(MIB, system.advice.min_stripe_size or 0)
    return {"stripe_count": min(wanted, limit), "stripe_size": spell_bytes(size)} | (
        {"pool": pool} if pool else {}
    )


def _advised(system: FileSystem) -> Iterator[dict[str, Any]]:
    advice = system.advice
    for shared, bands in ((True, advice.shared_file), (False, advice.many_files)):
        hints = {"hints": advice.hints} if shared and advice.hints else {}
        if not any(band.from_size == 0 for band in bands):
            bands = [*bands, StripeBand(stripe_count="inherit")]
        rules: list[dict[str, Any]] = []
        for band in sorted(bands, key=lambda band: -band.from_size):
            layout = band_layout(system, band)
            rules.append(
                {"name": system.name, "filesystem": system.name, "shared": shared}
                | ({"min_size": spell_bytes(band.from_size)} if band.from_size else {})
                | ({"stripe_per_node": True} if layout and band.stripe_count == "nodes" else {})
                | {"settings": ({"layout": layout} if layout else {}) | hints}
            )
        while rules and not rules[-1]["settings"]:
            rules.pop()
        yield from rules


def site_defaults(target: Target) -> KitFile:
    site, local = target.site, target.local_storage
    tuned, notes = [], []
    for entry in site.tuned:
        rule = {key: value for key, value in plain(entry).items() if key != "measurements"}
        rule["settings"] = {k: v for k, v in entry.by_key().items() if k in DEFAULTABLE}
        tuned.append(rule)
        if others := [key for key in entry.settings if key not in DEFAULTABLE]:
            notes.append(
                f"The tuned entry {entry.name} also sets {', '.join(others)}, which cannot be a "
                "default. `tailrace advise` writes that into a strategy."
            )
    advised = [rule for system in site.filesystems for rule in _advised(system)]
    notes += [
        f"The profile has no path for {system.name}, so its defaults never apply."
        for system in site.filesystems
        if not roots(system) and any(r.get("filesystem") == system.name for r in tuned + advised)
    ]
    content = {
        "tailrace_defaults": DEFAULTS_VERSION,
        "site": site.name,
        "profile_hash": target.profile_hash,
        "local_dir": local and local.path and _template(local.path),
        "failure_domain": site.nodes.failure_domain,
        "filesystems": {
            system.name: [_template(root, ":-") for root in roots(system)]
            for system in site.filesystems
            if roots(system)
        },
        "tuned": tuned,
        "advised": advised,
    }
    text = dump({key: value for key, value in content.items() if value})
    return KitFile(name="site-defaults.yaml", text=text, notes=notes)
