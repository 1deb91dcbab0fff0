"""Coverage-guided fuzzing of the `lfs` importer, with Atheris.

    ci/env python -m pip install atheris
    mkdir -p build/corpus
    ci/env python configurator/fuzz/fuzz_lfs.py -max_total_time=600 \\
        build/corpus configurator/fuzz/seeds

An input is the output of `lfs df`, a line `====`, and the output of `lfs getstripe`.
"""

import importlib
import sys

from tailrace_configurator.errors import InputError
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.importing import Pasted, import_lfs

LIMITS = ["-timeout=20", "-max_len=4096"]


def try_input(data: bytes) -> None:
    """Any text gives a message, or a profile that reads back and has no invented OST."""
    df, _, layout = data.decode(errors="replace").partition("====\n")
    try:
        draft = import_lfs("pond", Pasted(df, "df"), Pasted(layout, "layout") if layout else None)
    except InputError:
        return
    assert Profile.from_yaml(draft.profile.to_yaml(), "printed") == draft.profile
    assert sum(system.osts or 0 for system in draft.profile.filesystems) <= len(df.splitlines())


def main() -> None:
    atheris = importlib.import_module("atheris")
    for name in ("lfs", "importing"):
        module = sys.modules[f"tailrace_configurator.sites.{name}"]
        for member in vars(module).values():
            if hasattr(member, "__code__") and member.__module__ == module.__name__:
                atheris.instrument_func(member)
    atheris.Setup([sys.argv[0], *LIMITS, *sys.argv[1:]], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
