"""What the pytest suites share; see tests/README.md."""

from harness.job import Job, Status, Step
from harness.launch import (
    BUILD,
    CLUSTER,
    ROOT,
    SANITIZED,
    SHARED,
    has_plugin,
    launch,
    needs_plugin,
    preload,
)

__all__ = [
    "BUILD",
    "CLUSTER",
    "ROOT",
    "SANITIZED",
    "SHARED",
    "Job",
    "Status",
    "Step",
    "has_plugin",
    "launch",
    "needs_plugin",
    "preload",
]
