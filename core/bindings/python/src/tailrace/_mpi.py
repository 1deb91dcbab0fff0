"""mpi4py and libtailrace must use one MPI, since the handles of another would crash it."""

import ctypes

from tailrace._errors import StateError
from tailrace._library import lib


def _name(version: str) -> str:
    return " ".join(version.strip("\0").partition("\n")[0].partition(",")[0].split())


def require_same_mpi(mpi4py_version: str) -> None:
    """`mpi4py_version` is the text of MPI.Get_library_version()."""
    text = ctypes.create_string_buffer(65536)  # MPICH may write 8,192 bytes, and Open MPI 256.
    lib.PMPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    ours, theirs = _name(text.value.decode(errors="replace")), _name(mpi4py_version)
    if ours != theirs:
        raise StateError(
            f"mpi4py uses '{theirs}', but Tailrace was built with '{ours}'; load that MPI, and run "
            "`pip install --force-reinstall --no-cache-dir --no-binary mpi4py mpi4py`"
        )
