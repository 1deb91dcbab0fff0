"""Running the built programs, under MPI or alone, always with a time limit."""

import atexit
import functools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PRESET = os.environ.get("TAILRACE_PRESET", "release")
BUILD = ROOT / "build" / PRESET
SANITIZED = PRESET in ("sanitize", "thread")
CLUSTER = [host for host in os.environ.get("CLUSTER_HOSTS", "").split(",") if host]


def has_plugin(name):
    return (BUILD / "lib" / "tailrace" / f"libtailrace_{name}.so").exists()


def needs_plugin(name):
    return pytest.mark.skipif(not has_plugin(name), reason=f"the {name} plugin is not built")


def is_mpich():
    return (
        "HYDRA" in subprocess.run(["mpiexec", "--version"], capture_output=True, text=True).stdout
    )


def skip_unless_mpiio_may_fail(path):
    if path == "library" and not is_mpich():
        pytest.skip("parallel HDF5 outlives a failure of MPI-IO only with MPICH")


def preload(name):
    """The environment that puts one of the tests' libraries in front of the C library."""
    return {"LD_PRELOAD": str(BUILD / "preload" / f"{name}.so")}


def gpu(vendor):
    """The environment for Job.on_gpu(): a stand-in for "cuda", "hip" or "hip5"."""
    library = "libcuda.so.1" if vendor == "cuda" else "libamdhip64.so.6"
    return {"TAILRACE_TEST_GPU": str(BUILD / "standin" / library), "STANDIN_HIP": vendor[3:]}


def environment(nodes):
    env = dict(os.environ)
    env["LD_LIBRARY_PATH"] = os.pathsep.join(
        filter(None, [str(BUILD / "lib"), env.get("LD_LIBRARY_PATH")])
    )
    env |= {
        # More ranks than cores: MPICH and Open MPI must yield while they wait.
        "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
        "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
        "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "10",
        "MPIR_CVAR_DEVICE_COLLECTIVES": "none",  # Those in shared memory spin.
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "HWLOC_COMPONENTS": "-pci,-linuxio,-opencl,-gl",
        "LSAN_OPTIONS": f"suppressions={Path(__file__).parent / 'leaks.txt'}:print_suppressions=0",
        "ASAN_OPTIONS": f"suppressions={Path(__file__).parent / 'overreads.txt'}",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "UCX_MEM_EVENTS": "no",
    }
    if nodes and nodes > 1 and not CLUSTER:
        if not is_mpich():
            pytest.skip("only MPICH can treat one host as several nodes")
        env |= {"MPIR_CVAR_NUM_CLIQUES": str(nodes), "MPIR_CVAR_CLIQUES_BY_BLOCK": "1"}
    return env


def mpiexec(ranks, nodes):
    """Under ci/cluster, ranks go to real nodes in blocks, as they do to simulated ones."""
    if not CLUSTER:
        return ["mpiexec"]
    nodes = min(nodes or 2, ranks)
    if nodes > len(CLUSTER):
        pytest.skip(f"needs {nodes} nodes")
    hosts = [f"{CLUSTER[n]}:{ranks // nodes + (n < ranks % nodes)}" for n in range(nodes)]
    return ["mpiexec", *os.environ["CLUSTER_MPIEXEC"].split(), "-hosts", ",".join(hosts)]


def launch(command, cwd, ranks=None, *, nodes=None, env=None, wrap=None, timeout=120, check=True):
    """Run `command` on `ranks` ranks, or alone. `wrap` maps a rank to a prefix, such as strace.

    Without `nodes`, the ranks share one node, or two of the test cluster's."""
    command = [str(word) for word in command]
    timeout *= 5 if CLUSTER else 1  # Its server and all its clients share this machine's cores.
    wrap = {rank: [str(word) for word in words] for rank, words in (wrap or {}).items()}
    if ranks is None:
        line = [*wrap.get(0, []), *command]
    elif wrap:
        line = mpiexec(ranks, nodes)
        for rank in range(ranks):
            line += [":"] * (rank > 0) + ["-n", "1", *wrap.get(rank, []), *command]
    else:
        line = [*mpiexec(ranks, nodes), "-n", str(ranks), *command]
    full_env = environment(nodes) | (env or {})
    if "LD_PRELOAD" in full_env:
        full_env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    if wrap:  # LeakSanitizer cannot run under a tracer.
        full_env["ASAN_OPTIONS"] += ":detect_leaks=0"
    with subprocess.Popen(
        line,
        cwd=cwd,
        env=full_env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            out, err = process.communicate()
            pytest.fail(f"no end after {timeout} s: {' '.join(line)}\n{out}\n{err}")
    if check:
        assert process.returncode == 0, f"{' '.join(line)}\n{out[-3000:]}\n{err[-6000:]}"
    return subprocess.CompletedProcess(line, process.returncode, out, err)


def reader_program(name, needs=None):
    """A program of ci/readers.yml, and an environment without the toolchain's libraries. It must
    have the Python package `needs`."""
    path = shutil.which(name, path=f"{ROOT / 'build/readers/bin'}:{os.environ['PATH']}")
    left_out = ("PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD")
    env = {key: value for key, value in os.environ.items() if key not in left_out}
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({needs!r}))"
    if not path or (needs and subprocess.run([path, "-c", probe], env=env).returncode):
        pytest.skip(f"{needs or name} is not installed; `ci/toolchain readers` does that")
    return path, env


@functools.cache
def reader_process(script, needs):
    """A script that answers requests on its input. Such libraries take a second to load, so each
    pytest worker keeps one process of them."""
    python, env = reader_program("python", needs)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([python, "-P", script], env=env, **pipes)
    atexit.register(process.communicate)
    return process


def first_few(values, count):
    """Parameters of a test, of which `make test` runs the first so many and test-large the rest."""
    rows = [value if isinstance(value, tuple) else (value,) for value in values]
    return [
        pytest.param(*row, marks=[pytest.mark.large] * (number >= count))
        for number, row in enumerate(rows)
    ]
