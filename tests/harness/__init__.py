"""What the pytest suites share; see tests/README.md."""

from harness.job import Job, Memory, Status, Step
from harness.launch import (
    BUILD,
    CLUSTER,
    ROOT,
    SANITIZED,
    SHARED,
    gpu,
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
    "Memory",
    "Status",
    "Step",
    "gpu",
    "has_plugin",
    "launch",
    "needs_plugin",
    "preload",
]
