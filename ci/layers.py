"""Holds the dependency directions of ARCHITECTURE.md.

It reads every #include, the calls between the files of the data path, and the imports between the
configurator's packages.
"""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

FILE_LAYER = ["base", "comm", "plan", "device", "filter", "storage", "twophase", "file"]
STREAM_LAYER = [*FILE_LAYER, "server", "stream"]
# What each folder may include, besides its own files, public headers and the system's.
PRIVATE = {
    "core/base": [],
    "core/json": ["base"],
    "core/strategy": ["base"],
    "core/plan": ["base"],
    "core/comm": ["base"],
    "core/device": [],
    "core/filter": ["base", "device"],
    "core/storage": ["base"],
    "core/twophase": ["base", "comm", "plan", "filter", "storage"],
    "core/file": FILE_LAYER,
    "core/server": FILE_LAYER,
    "core/stream": STREAM_LAYER,
    "core/checkpoint": STREAM_LAYER,
    "core/runtime": [*STREAM_LAYER, "strategy", "checkpoint"],
    "core/tools/checkpoint": [*STREAM_LAYER, "checkpoint"],
    "configurator": ["base", "strategy", "plan"],
}
LAYERS = {*STREAM_LAYER, "json", "strategy", "checkpoint", "runtime"}
WITHOUT_MPI = ("core/base", "core/strategy", "core/plan")
FORMAT_LIBRARIES = re.compile(r"(hdf5|H5\w+|p?netcdf\w*|adios2\w*|fti|sion\w*|typhonio)\.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
DEFINITION = re.compile(r"^(?!static|typedef)\w[\w *]*?\b(tr_\w+)\([^;{]*\) \{", re.MULTILINE)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
PACKAGE = "tailrace_configurator"

Graph = dict[str, set[str]]


def tracked(*patterns: str) -> dict[str, str]:
    paths = subprocess.check_output(["git", "ls-files", *patterns], text=True).splitlines()
    return {path: Path(path).read_text() for path in paths if not re.search("/(tests|fuzz)/", path)}


def complaint(path: str, header: str) -> str | None:
    folder = next((folder for folder in PRIVATE if path.startswith(folder + "/")), "")
    layer = header.partition("/")[0]
    if layer in LAYERS and layer not in [folder.removeprefix("core/"), *PRIVATE.get(folder, [])]:
        return f"core/{layer} is private"
    # These are libraries of their own, which a program loads only if it needs them.
    is_module = path.startswith(("core/checkpoint/fti/", "core/bindings/pio/"))
    if path.startswith("core/") and FORMAT_LIBRARIES.fullmatch(header) and not is_module:
        return "only plugins use format libraries"
    if folder in WITHOUT_MPI and header in ("mpi.h", "tailrace.h"):
        return "the configurator builds this folder without MPI"
    return None


def bad_includes() -> Iterator[str]:
    for path, text in tracked("*.c", "*.h", "*.cpp", "*.hpp").items():
        for header in INCLUDE.findall(text):
            if reason := complaint(path, header):
                yield f"{path} includes {header}, but {reason}"


def calls() -> Graph:
    """For each C file of the data path, those whose functions it names."""
    sources = tracked(*(f"core/{layer}/*.c" for layer in STREAM_LAYER))
    homes = {name: path for path, text in sources.items() for name in DEFINITION.findall(text)}
    return {
        path: {homes.get(name, path) for name in re.findall(r"\btr_\w+", COMMENT.sub("", text))}
        - {path}
        for path, text in sources.items()
    }


def imported_names(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports() -> Graph:
    """For each package or module directly under the configurator, those that it imports."""
    graph: Graph = {}
    for path, text in tracked(f"configurator/src/{PACKAGE}/*.py").items():
        own = Path(path).parts[3].removesuffix(".py")
        names = (name.split(".") for name in imported_names(text))
        graph.setdefault(own, set()).update(
            {parts[1] for parts in names if parts[0] == PACKAGE and len(parts) > 1} - {own}
        )
    return graph


def cycles(graph: Graph, kind: str) -> Iterator[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield f"{kind} form a cycle: {' -> '.join(reversed(error.args[1]))}"


def main() -> int:
    complaints = [*bad_includes(), *cycles(calls(), "calls"), *cycles(imports(), "imports")]
    for text in complaints:
        print(f"{text}; see ARCHITECTURE.md")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
