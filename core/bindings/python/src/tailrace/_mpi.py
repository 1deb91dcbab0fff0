"""What a session needs of mpi4py."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from types import TracebackType

from tailrace._errors import StateError
from tailrace._library import lib

EXIT_GRACE_SECONDS = 60.0


def _name(version: str) -> str:
    return " ".join(version.strip("\0").partition("\n")[0].partition(",")[0].split())


def require_same_mpi(mpi4py_version: str) -> None:
    """The handles of another MPI would crash libtailrace.

    `mpi4py_version` is the text of MPI.Get_library_version().
    """
    text = ctypes.create_string_buffer(65536)  # MPICH may write 8,192 bytes, and Open MPI 256.
    lib.PMPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    ours, theirs = _name(text.value.decode(errors="replace")), _name(mpi4py_version)
    if ours != theirs:
        raise StateError(
            f"mpi4py uses '{theirs}', but Tailrace was built with '{ours}'; load that MPI, and run "
            "`pip install --force-reinstall --no-cache-dir --no-binary mpi4py mpi4py`"
        )


def abort_if_exiting_alone(handle: int, request: SystemExit) -> bool:
    """After sys.exit() with an error, see whether the other ranks end their sessions too. If they
    do not, have mpi4py end the job at exit, and return true."""
    if request.code in (None, 0) or lib.tr_await_finalize(handle, EXIT_GRACE_SECONDS):
        return False
    from mpi4py.run import set_abort_status

    sys.stderr.write("tailrace: this rank exits with an error and others go on, so the job ends\n")
    set_abort_status(request.code)
    return True


@cache
def abort_after_uncaught_exception(is_awaited: Callable[[], bool]) -> None:
    """Have mpi4py end the job at exit, where it would wait for ranks that wait for this one."""
    from mpi4py.run import set_abort_status

    previous = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        is_interactive = hasattr(sys, "ps1") or sys.flags.inspect
        if is_awaited() and not is_interactive:
            set_abort_status(1)
        previous(kind, error, trace)

    sys.excepthook = hook
