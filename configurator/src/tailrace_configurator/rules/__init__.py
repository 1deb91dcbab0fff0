"""Rules that cross a strategy, a site and a job.

To add one, write a pure function in the module for its topic, under `@output_rule`,
`@checkpoint_rule` or `@plan_rule`. Its name and docstring go into docs/rules.md, and
tests/rule_cases.py needs a case each way.
"""

from tailrace_configurator.rules import (
    checkpoints,
    hints,
    job,
    memory,
    placement,
    reductions,
    sizes,
    streaming,
    striping,
    writers,
)

TOPICS = (
    striping,
    writers,
    hints,
    placement,
    sizes,
    reductions,
    streaming,
    checkpoints,
    memory,
    job,
)
