"""A profile of the machine that this runs on. What cannot be seen from here stays unknown."""

import datetime
import os
import re
import shutil
import socket
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from tailrace_configurator.documents.typed import plain
from tailrace_configurator.errors import InputError
from tailrace_configurator.sites import lfs
from tailrace_configurator.sites.draft import Draft, draft_profile
from tailrace_configurator.units import GIB, KIB, MIB

_TOOL_TIMEOUT_SECONDS = 20
_SHARED_KINDS = {
    "lustre": "lustre",
    "gpfs": "gpfs",
    "fuse.daos": "daos",
    "nfs": "nfs",
    "nfs4": "nfs",
}
_LOCAL_TYPES = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay"}
_SCRATCH_FOLDERS = (
    "/local/scratch",
    "/scratch/local",
    "/localscratch",
    "/local",
    "/scratch",
    "/tmp",
)
# The x86-64 levels, by the flags of /proc/cpuinfo that each adds.
_X86_LEVELS = {
    "x86_64": {"lm", "sse2"},
    "x86_64_v2": {"cx16", "popcnt", "sse4_1", "sse4_2", "ssse3"},
    "x86_64_v3": {"avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"},
    "x86_64_v4": {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
}

Facts = dict[str, Any]


@dataclass(frozen=True)
class Mount:
    path: str
    type: str
    device: str
    """major:minor"""


@dataclass
class Machine:
    """The probe's view of the system. `root` is where /proc and /sys are."""

    root: Path = Path("/")
    warnings: list[str] = field(default_factory=list)

    def read(self, path: str) -> str:
        try:
            return (self.root / path).read_text(errors="replace")
        except OSError:
            return ""

    def run(self, *command: str) -> str | None:
        """A tool's output; None when it is not installed, or fails."""
        if not shutil.which(command[0]):
            return None
        try:
            return subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TOOL_TIMEOUT_SECONDS,
                env=os.environ | {"LC_ALL": "C"},
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError) as error:
            self.warnings.append(f"{error} What it would have told stays unknown.")
            return None

    def mount_of(self, folder: str) -> Mount | None:
        mounts = []
        for line in self.read("proc/self/mountinfo").splitlines():
            fields = line.split()
            path = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), fields[4])
            if PurePosixPath(folder).is_relative_to(path):
                mounts.append(Mount(path, fields[fields.index("-") + 1], fields[2]))
        # Of two mounts at one place, the later hides the earlier.
        return max(reversed(mounts), key=lambda mount: len(mount.path), default=None)


def _capacity(folder: Path) -> int | None:
    return shutil.disk_usage(folder).total // GIB * GIB or None


def _filesystem(machine: Machine, folder: Path) -> Facts | None:
    mount = machine.mount_of(str(folder))
    if mount is None or mount.type not in {*_SHARED_KINDS, *_LOCAL_TYPES}:
        seen = mount.type if mount else "not listed among the mounts"
        machine.warnings.append(f"the file system of {folder} is {seen}; describe it by hand")
        return None
    facts: Facts = {
        "name": PurePosixPath(mount.path).name or "root",
        "kind": _SHARED_KINDS.get(mount.type, "local"),
        "mount": mount.path,
        "capacity": _capacity(folder),
    }
    if mount.type == "gpfs":
        facts["block_size"] = os.statvfs(folder).f_bsize
    if mount.type == "lustre":
        try:
            _add_lustre(machine, folder, facts)
        except InputError as error:
            machine.warnings.append(str(error))
    return facts


def _add_lustre(machine: Machine, folder: Path, facts: Facts) -> None:
    if not shutil.which("lfs"):
        machine.warnings.append("`lfs` is not on PATH, so OSTs, pools and the layout stay unknown")
    if output := machine.run("lfs", "df", "--lazy", "-v", str(folder)):
        facts |= plain(lfs.read_df(output, "lfs df").filesystems[0])
    if output := machine.run("lfs", "pool_list", str(folder)):
        facts["pools"] = []
        for pool in output.splitlines()[1:]:
            members = machine.run("lfs", "pool_list", pool.strip()) or ""
            osts = len(re.findall(r"-OST[0-9a-f]{4}", members)) or None
            facts["pools"].append({"name": pool.strip().partition(".")[2], "osts": osts})
    if output := machine.run("lfs", "getstripe", "-d", str(folder)):
        facts["default_layout"] = [plain(c) for c in lfs.read_getstripe(output, "lfs getstripe")]


def _disk_kind(machine: Machine, mount: Mount) -> str | None:
    if mount.type == "tmpfs":
        return "memory"
    device = (machine.root / "sys/dev/block" / mount.device).resolve()
    if device.name.startswith("nvme"):
        return "nvme"
    # A partition has no queue of its own; its disk is the folder above.
    for disk in (device, device.parent):
        if rotational := machine.read(str(disk / "queue/rotational")).strip():
            return "hdd" if rotational == "1" else "ssd"
    return None


def _local_storage(machine: Machine) -> list[Facts] | None:
    found: dict[Mount, Facts] = {}
    for name in _SCRATCH_FOLDERS:
        folder = machine.root / name.lstrip("/")
        mount = machine.mount_of(name)
        if not mount or mount.type not in _LOCAL_TYPES or not os.access(folder, os.W_OK):
            continue
        if kind := _disk_kind(machine, mount):
            found.setdefault(mount, {"kind": kind, "path": name, "capacity": _capacity(folder)})
    return list(found.values()) or None


def _processor(machine: Machine) -> tuple[Facts, str | None]:
    """This node, and its Spack target."""
    cpuinfo = machine.read("proc/cpuinfo")

    def values(key: str) -> list[str]:
        return re.findall(rf"^{key}\s*: *(.*)$", cpuinfo, re.M)

    cores = set(zip(values("physical id"), values("core id"), strict=False))
    memory = re.search(r"MemTotal:\s*([0-9]+) kB", machine.read("proc/meminfo"))
    node = {
        "cores": len(cores) or len(values("processor")) or None,
        "memory": int(memory[1]) * KIB // MIB * MIB if memory else None,
        "cpu": next(iter(values("model name")), None) or None,
    }
    target = "aarch64" if "8" in values("CPU architecture") else None
    flags = set(next(iter(values("flags")), "").split())
    for level, needed in _X86_LEVELS.items():
        if not needed <= flags:
            break
        target = level
    return node, target


def _scheduler(machine: Machine) -> Facts:
    if shutil.which("sinfo"):
        version = (machine.run("sinfo", "--version") or "").split()
        return {"kind": "slurm", "launcher": "srun", "version": version[-1] if version else None}
    launcher = "mpiexec" if shutil.which("mpiexec") else None
    return {"kind": "pbs" if shutil.which("pbsnodes") else "none", "launcher": launcher}


def _slurm_nodes(machine: Machine) -> Facts:
    """The most common kind of node. One that is in several partitions is listed once for each."""
    output = machine.run("sinfo", "--noheader", "--Node", "--format=%N %X %Y %m") or ""
    nodes = set(re.findall(r"^(\S+) ([0-9]+) ([0-9]+) ([0-9]+)\s*$", output, re.M))
    kinds = Counter((int(sockets) * int(cores), int(memory)) for _, sockets, cores, memory in nodes)
    if not kinds:
        return {}
    (cores, memory), count = max(kinds.items(), key=lambda kind: (kind[1], kind[0]))
    return {"count": count, "cores": cores, "memory": memory * MIB}


def _mpi(machine: Machine) -> Facts:
    if version := os.environ.get("CRAY_MPICH_VERSION"):
        return {"family": "cray-mpich", "version": version, "abi": "mpich", "io": "cray"}
    banner = machine.run("mpiexec", "--version") or ""
    number = re.search(r"[0-9]+(\.[0-9]+)+", banner)
    facts: Facts = {"version": number[0] if number else None}
    if "Open MPI" in banner or "OpenRTE" in banner:
        # Before 4.1, Open MPI hands Lustre files to ROMIO, so the layer depends on the file.
        recent = number and [int(part) for part in number[0].split(".")] >= [4, 1]
        return facts | {"family": "openmpi", "abi": "openmpi", "io": "ompio" if recent else None}
    if "Intel" in banner:
        return facts | {"family": "intel-mpi", "abi": "mpich", "io": "romio"}
    if "HYDRA" in banner:
        return facts | {"family": "mpich", "abi": "mpich", "io": "romio"}
    return {}


def _container(machine: Machine) -> Facts:
    for runtime in ("apptainer", "singularity", "podman-hpc", "shifter"):
        if shutil.which(runtime):
            banner = machine.run(runtime, "--version") if runtime != "shifter" else None
            return {"runtime": runtime, "version": banner.split()[-1] if banner else None}
    return {}


def probe(folder: Path, name: str | None = None, machine: Machine | None = None) -> Draft:
    """`folder` is where jobs would write. Nothing is written to it."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is not a directory; name one that jobs write to")
    machine = machine or Machine()
    host = socket.gethostname().partition(".")[0]
    filesystem = _filesystem(machine, folder.resolve())
    scheduler = _scheduler(machine)
    node, target = _processor(machine)
    facts: Facts = {
        "name": name or os.environ.get("SLURM_CLUSTER_NAME") or host,
        "origin": "probe",
        "filesystems": [filesystem] if filesystem else [],
        "scheduler": scheduler,
        "mpi": _mpi(machine),
        "container": _container(machine),
    }
    # A login node's processor and disks say nothing about the nodes that jobs get.
    in_job = "SLURMD_NODENAME" in os.environ or "PBS_JOBID" in os.environ
    if scheduler["kind"] == "none" or in_job:
        facts["nodes"] = node | ({"count": 1} if scheduler["kind"] == "none" else {})
        facts |= {"local_storage": _local_storage(machine), "spack": {"target": target}}
    else:
        machine.warnings.append(
            "this is not a compute node, so the CPU and local disks stay unknown; run the probe "
            "inside a job to learn them"
        )
    if scheduler["kind"] == "slurm":
        facts["nodes"] = facts.get("nodes", {}) | _slurm_nodes(machine)
    seen = [key for key, value in facts.items() if value and key not in ("name", "origin")]
    today = datetime.date.today()
    facts["sources"] = [{"title": f"tailrace site probe, on {host}", "date": today, "facts": seen}]
    return draft_profile(facts, machine.warnings)
