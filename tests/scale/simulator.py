"""Builds the library with SimGrid's SMPI, and runs workload.c on simulated ranks."""

import os
import shutil
import subprocess
from pathlib import Path

from scale.cases import Case, Counts, check, parse, prepare

HERE = Path(__file__).parent
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="nodes" routing="None">{hosts}</zone>
</platform>
"""
# Only counts matter, so all messages take the same time. Collectives take a logarithm of steps.
SETTINGS = {
    "smpi/simulate-computation": "no",
    "smpi/wtime": 0,
    "smpi/test": 0,
    "smpi/iprobe": 1,
    "smpi/grow-injected-times": "no",
    "smpi/send-is-detached-thresh": 0,
    "smpi/allreduce": "rdb",
    "smpi/bcast": "binomial_tree",
    "smpi/barrier": "ompi_bruck",
    "smpi/allgather": "bruck",
    "smpi/gather": "ompi_binomial",
    "network/model": "Constant",
    "network/latency-factor": 1,
    "contexts/stack-size": 1024,
}


def call(*command: str | Path, env: dict[str, str] | None = None) -> None:
    ran = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)
    if ran.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{ran.stdout[-3000:]}\n{ran.stderr[-3000:]}")


class Simulator:
    def __init__(self, source: Path, folder: Path) -> None:
        """Build the library of the tree `source`, and this tree's program, in `folder`."""
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["-O2", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-DSMPI_NO_OVERRIDE_MALLOC"]
        sources = [
            HERE / "counters.c",
            HERE / "smpi_collectives.c",
            HERE / "../stream/lustre_mock.c",
        ]
        self.preloaded = [str(folder / f"{file.stem}.so") for file in sources]
        for file, library in zip(sources, self.preloaded, strict=True):
            call("smpicc", *flags, "-fno-builtin", file, "-o", library)
        counters = f"-Wl,--no-as-needed {self.preloaded[0]}"
        others = {plugin.parent.name for plugin in source.glob("plugins/*/options.c")} - {"mpiio"}
        call(
            *("cmake", "-S", source, "-B", folder, "-G", "Ninja"),
            *(
                "-DCMAKE_C_COMPILER=smpicc",
                "-DCMAKE_CXX_COMPILER=",  # None, since another could not link the counters.
                *(
                    f"-DCMAKE_{kind}_LINKER_FLAGS={counters}"
                    for kind in ("EXE", "SHARED", "MODULE")
                ),
            ),
            "-DCMAKE_C_FLAGS=-DSMPI_NO_OVERRIDE_MALLOC -fsanitize-coverage=trace-pc",
            *("-DMPI_C_COMPILER=smpicc", "-DBUILD_TESTING=OFF", "-DTAILRACE_EXAMPLES=OFF"),
            *(f"-DTAILRACE_PLUGIN_{name.upper()}=OFF" for name in sorted(others)),
            env={"SMPI_PRETEND_CC": "1"},
        )
        call("cmake", "--build", folder, "--target", "tailrace", "tailrace_mpiio")
        call(
            *("smpicc", *flags, f"-I{source}/core/include", HERE / "workload.c", self.preloaded[0]),
            *(
                f"-L{folder}/lib",
                f"-Wl,-rpath,{folder}/lib",
                "-ltailrace",
                "-o",
                folder / "workload",
            ),
        )
        if repairs := os.environ.get("TAILRACE_SMPI_REPAIRS"):
            self.preloaded.insert(2, repairs)

    def run(self, case: Case, nodes: int, per_node: int) -> Counts:
        """With as many OSTs as nodes. Any wrong value is an error."""
        job = self.folder / "job"
        shutil.rmtree(job, ignore_errors=True)
        arguments = prepare(case, job, ".bin", per_node, osts=nodes)
        hosts = "".join(f'<host id="node-{node}" speed="1Gf"/>' for node in range(nodes))
        (job / "platform.xml").write_text(PLATFORM.format(hosts=hosts))
        (job / "hosts").write_text("".join(f"node-{node}\n" * per_node for node in range(nodes)))
        command = [
            *("smpirun", "-np", str(nodes * per_node), "-platform", "platform.xml"),
            *("-hostfile", "hosts", "-no-privatize"),
            *("-wrapper", f"env LD_PRELOAD={':'.join(self.preloaded)}"),
            *(f"--cfg={key}:{value}" for key, value in SETTINGS.items()),
            *("--log=root.thresh:error", str(self.folder / "workload"), *arguments),
        ]
        # smpirun ends with 0 also after a deadlock, so only its output tells.
        env = os.environ | {"LD_LIBRARY_PATH": str(self.folder / "lib")}
        ran = subprocess.run(
            command, cwd=job, env=env, capture_output=True, text=True, timeout=3600
        )
        counts = parse(ran.stdout + ran.stderr)
        check(case, counts, job, ".bin")
        return counts
