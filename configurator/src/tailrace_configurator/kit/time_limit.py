"""A job's time limit, read as the site's scheduler would read it."""

import re

from tailrace_configurator.errors import UsageError
from tailrace_configurator.units import parse_seconds

_FORM = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,9}(?::[0-9]{1,9}){0,2})")
# The seconds that each number stands for, by how many there are. sbatch(1) and pbs_resources(7B).
_SLURM = {1: (60,), 2: (60, 1), 3: (3600, 60, 1)}
_PBS = {1: (1,), 2: (60, 1), 3: (3600, 60, 1)}
_AFTER_DAYS = (3600, 60, 1)


def limit_seconds(limit: int | str, scheduler: str | None) -> int:
    """A number, as opposed to text, is in seconds."""
    if isinstance(limit, int):
        return limit
    if not (match := _FORM.fullmatch(limit.strip())):
        try:
            return parse_seconds(limit)
        except ValueError as error:
            raise UsageError(
                f"cannot read the time limit {limit!r}; write it like 2h, 30min or 02:00:00"
            ) from error
    numbers = [int(number) for number in match[2].split(":")]
    units = _AFTER_DAYS if match[1] else (_PBS if scheduler == "pbs" else _SLURM)[len(numbers)]
    return 86400 * int(match[1] or 0) + sum(n * u for n, u in zip(numbers, units, strict=False))
