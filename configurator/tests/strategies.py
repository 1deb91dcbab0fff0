"""Small strategies and sites for tests. `x` has `n` doubles on each rank."""

from tailrace_configurator.documents.tree import parse
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.strategy.job import Job

MIB, GIB = 1 << 20, 1 << 30

DATA = """\
# The user's own words.
metadata: {n: int64, step: int}
data:
  x: {type: array, subtype: double, size: $n, global: concatenate}
"""
DISK = {"kind": "ssd", "path": "/local", "capacity": "100GiB", "write_bandwidth": "1GiB/s"}


def stream(keys="", file="out.h5", data=DATA):
    lines = ["on_event: e", "write: [x]", f"file: {file}", *filter(None, keys.split("; "))]
    return data + "streams:\n  s:\n" + "".join(f"    {line}\n" for line in lines)


def checkpoint(levels="global: {dir: restart}", keys=""):
    lines = ["data: [step, x]", "save_on: e", "restore_on: r", *filter(None, keys.split("; "))]
    lines += [f"levels: {{{levels}}}"] * bool(levels)
    return DATA + "checkpoints:\n  c:\n" + "".join(f"    {line}\n" for line in lines)


def site(scratch=None, **facts):
    lustre = {"name": "scratch", "kind": "lustre", "mount": "/scratch", "osts": 48}
    home = {"name": "homes", "kind": "nfs", "mount": "/users", "role": "home"}
    base = {
        "tailrace_profile": 1,
        "name": "pond",
        "nodes": {"count": 4096, "cores": 16, "memory": "64GiB"},
        "local_storage": [DISK],
        "filesystems": [lustre | (scratch or {}), home],
        "mpi": {"io": "romio"},
    }
    return Profile.model_validate(base | facts)


def job(nodes=64, ranks_per_node=16, size=64 * GIB, **facts):
    """`size` is that of `x` on all ranks together."""
    values = {"n": str(size // 8 // nodes // ranks_per_node)} if size else {}
    return Job(**{"nodes": nodes, "ranks_per_node": ranks_per_node, "values": values} | facts)


def content(text):
    return parse(text, "strategy").value()
