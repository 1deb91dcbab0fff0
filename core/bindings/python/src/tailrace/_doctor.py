"""The command `tailrace-doctor` of a wheel, which runs the program that lies inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("prefix") / "bin" / "tailrace-doctor"
    if not program.exists():
        sys.exit(
            "this package was installed without the library; run the library's tailrace-doctor"
        )
    os.execv(program, sys.argv)
