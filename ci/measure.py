"""Run a command, and then say how near the machine came to each of its limits meanwhile.

    python ci/measure.py COMMAND [ARGUMENT...]

With TAILRACE_MEASURE_LOG, each sample is also synced to that file, so that it outlives a crash."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MIB = 2**20


def sample() -> dict[str, tuple[int, int]]:
    """What is in use of each resource, and what there is."""
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    memory = {words[0]: int(words[1]) // 1024 for words in lines}
    tasks = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    most_tasks = min(
        int(Path("/proc/sys/kernel", name).read_text()) for name in ("pid_max", "threads-max")
    )
    shared, disk = shutil.disk_usage("/dev/shm"), shutil.disk_usage(tempfile.gettempdir())
    return {
        "memory (MiB)": (memory["MemTotal:"] - memory["MemAvailable:"], memory["MemTotal:"]),
        "processes and threads": (tasks, most_tasks),
        "shared memory (MiB)": (shared.used // MIB, shared.total // MIB),
        "disk (MiB)": (disk.used // MIB, (disk.used + disk.free) // MIB),
    }


def main() -> int:
    peaks = first = sample()
    log = os.environ.get("TAILRACE_MEASURE_LOG")
    with subprocess.Popen(sys.argv[1:]) as command:
        while command.poll() is None:
            now = sample()
            peaks = {name: max(peak, now[name]) for name, peak in peaks.items()}
            if log:
                with open(log, "a") as file:
                    print(time.strftime("%T"), now, file=file, flush=True)
                    os.fsync(file.fileno())
            time.sleep(0.5)
    for name, (peak, whole) in peaks.items():
        print(f"Peak {name}: {peak:,} of {whole:,}, from {first[name][0]:,} at the start")
    return command.returncode


if __name__ == "__main__":
    sys.exit(main())
