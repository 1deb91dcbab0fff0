"""What the site's profile contributes to a search: advice to start from, and limits."""

from pathlib import Path

from tailrace_configurator.advice.advise import advise
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.profiles.storage import FileSystem
from tailrace_configurator.replay.layout import Layout, Replay, lay_out
from tailrace_configurator.replay.settings import Settings, strategy_style
from tailrace_configurator.replay.strategy import run_strategy
from tailrace_configurator.strategy.compiler import StrategyText
from tailrace_configurator.strategy.job import Job
from tailrace_configurator.strategy.location import Locator

_STRIPES_WHEN_UNKNOWN = 16


def main_stream(replay: Replay) -> str:
    """The stream that writes the most, or else reads the most."""
    layouts = lay_out(replay)
    return max(layouts, key=lambda at: (not at.reading, sum(at.shapes.payloads()))).name


def filesystem_of(site: Profile | None, directory: Path) -> FileSystem | None:
    return Locator(site, str(directory.absolute()), {}).run_directory.filesystem


def most_stripes(system: FileSystem | None, seen: str | None) -> int:
    """`seen` is the kind of file system that the first trial reported."""
    if seen != "lustre" or (system and system.user_striping is False):
        return 0
    return (system and system.osts) or _STRIPES_WHEN_UNKNOWN


def _typical_values(layout: Layout, ranks: int) -> dict[str, str]:
    rows, columns = max(layout.shapes.extents, key=lambda extent: extent[0] * extent[1])
    values = {"whole": f"{rows},{columns}", "local": f"{rows},{-(-columns // ranks)}"}
    values |= {"start": "0,0", "item": "0", "offset": "0"}
    return {f"{layout.name}_{suffix}": value for suffix, value in values.items()}


def advised_changes(replay: Replay, site: Profile, nodes: int, directory: Path) -> Settings:
    layouts, name = lay_out(replay), main_stream(replay)
    job = Job(
        nodes=nodes,
        ranks_per_node=-(-replay.ranks // nodes),
        directory=str(directory.absolute()) if filesystem_of(site, directory) else None,
        values={k: v for at in layouts for k, v in _typical_values(at, replay.ranks).items()},
    )
    text = advise(StrategyText(run_strategy(replay, layouts)), site, job).text
    advised = strategy_style(replay.workload, text, "advice").streams[name]
    return dict.fromkeys(replay.style.streams[name]) | advised
