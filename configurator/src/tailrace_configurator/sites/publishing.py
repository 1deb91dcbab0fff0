"""What is asked of a profile before everyone gets it."""

import json

from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.strategy.compiler import StrategyText, compile_strategy


def require_usable_tuning(profile: Profile) -> None:
    """Have the compiler read each tuned entry, in a stream of its backend."""
    for tuned in profile.tuned:
        stream = {"write": "x", "file": "x", "backend": tuned.backend or "hdf5", **tuned.by_key()}
        strategy = {"servers": {"per_node": 1}, "data": {"x": "int"}, "streams": {"s": stream}}
        diagnostics, _ = compile_strategy(StrategyText(json.dumps(strategy, ensure_ascii=False)))
        for found in diagnostics:
            if found.severity == "error" and found.rule != "unknown-plugin":
                key = found.path.removeprefix("streams.s")
                raise InputError(f"tuned.{tuned.name}.settings{key}: {found.message}")
