"""What the installed libraries export."""

import re
import subprocess
from pathlib import Path

FROZEN = Path(__file__).with_name("symbols.txt")


def tool(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def exported(library):
    names = {line.split()[-1] for line in tool("nm", "-D", "--defined-only", library).splitlines()}
    return names - {"_init", "_fini", "_end", "_edata", "__bss_start"}


def test_the_library_has_an_soname_and_links_no_format_library(prefix):
    dynamic = tool("readelf", "-d", prefix / "lib/libtailrace.so")
    assert "soname: [libtailrace.so.0]" in dynamic
    assert not re.search(r"NEEDED.*(hdf5|netcdf|adios|fti|python|stdc)", dynamic)


def test_exactly_the_headers_functions_are_exported(prefix):
    headers = [prefix / "include/tailrace.h", *(prefix / "include/tailrace").glob("*.h")]
    text = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"^TR_API [^;(]*?(\w+)\(", text, re.MULTILINE))
    assert exported(prefix / "lib/libtailrace.so") == declared


def test_no_symbol_of_this_soname_has_disappeared(prefix):
    frozen = {line for line in FROZEN.read_text().splitlines() if not line.startswith("#")}
    assert len(frozen) > 40 and frozen - exported(prefix / "lib/libtailrace.so") == set()


def test_no_library_would_call_a_programs_own_access(prefix):
    libraries = list((prefix / "lib").rglob("lib*.so"))
    assert len(libraries) > 5
    for library in libraries:
        assert not re.search(r" access\b", tool("nm", "-D", "--undefined-only", library)), library


def test_a_plugin_names_the_library_and_exports_only_its_descriptor(prefix):
    plugins = list((prefix / "lib/tailrace").glob("libtailrace_*.so"))
    assert plugins
    for plugin in plugins:
        assert "[libtailrace.so.0]" in tool("readelf", "-d", plugin), plugin
        name = plugin.stem.removeprefix("libtailrace_")
        # C++ exports the standard library's templates whatever the visibility.
        own = {
            symbol
            for symbol in exported(plugin)
            if not re.match(r"_Z\w{0,4}(S[ta]|9__gnu)", symbol)
        }
        assert own and all(symbol.startswith(f"tr_{name}_") for symbol in own), own
