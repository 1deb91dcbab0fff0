"""The calls of tailrace.h."""

import ctypes
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from tailrace._buffers import Loan, lend, refusal
from tailrace._errors import Error, StateError, check
from tailrace._library import Failure, Mode, Options, Type, Value, lib
from tailrace._mpi import abort_after_uncaught_exception, abort_if_exiting_alone, require_same_mpi
from tailrace._views import dtype_of, element_of, shape_of, view

if TYPE_CHECKING:
    from mpi4py import MPI

# By handle. A session that is dropped without finalize() must not free what it has lent.
open_sessions: dict[int, "Session"] = {}


def _has_open_session() -> bool:
    return bool(open_sessions)


class Description(NamedTuple):
    """A buffer with its ghost cells. `np.zeros(*description)` makes one."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Session:
    """A loaded strategy; see init(). One thread at a time may use it."""

    def __init__(self, handle: int, comm: "MPI.Intracomm | None" = None) -> None:
        self._open_handle = handle
        self._comm = comm
        self._lent: defaultdict[str, list[Loan]] = defaultdict(list)
        self._postponed: list[Loan] | None = None

    @property
    def handle(self) -> int:
        """C's `tr_io *`, for programs in both languages."""
        if not self._open_handle:
            raise StateError("the session is finalized; start another with tailrace.init")
        return self._open_handle

    @property
    def comm(self) -> "MPI.Intracomm":
        """The communicator to compute on: the one given to init(), without any server ranks."""
        if self._comm is None:
            raise StateError("the session has no communicator; pass one to tailrace.init")
        return self._comm

    def finalize(self) -> None:
        """Finish all output and write the report. Collective. A second call does nothing."""
        if handle := self._open_handle:
            try:
                check(lib.tr_finalize(handle))
            finally:
                self._open_handle = 0
                self._lent.clear()
                open_sessions.pop(handle, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, SystemExit):
            if not abort_if_exiting_alone(self._open_handle, error):
                self.finalize()
        elif kind is None:
            self.finalize()
        elif self._comm is None or self._comm.size == 1:
            # Other ranks may not have this exception, and would never join a collective call.
            with suppress(Error):
                self.finalize()

    def _declared(self, name: str, failure: Failure) -> Type | None:
        found = ctypes.POINTER(Type)()
        return None if lib.tr_type_of(self.handle, name.encode(), found, failure) else found[0]

    def _loan(self, name: str, data: object, mode: Mode) -> Loan:
        return lend(data, mode, self._declared(name, Failure()))

    def _lend_briefly(self, name: str, loan: Loan, mode: Mode) -> None:
        if self._postponed is not None:
            self._postponed.append(loan)
        check(lib.tr_expose_as(self.handle, name.encode(), loan.address, mode, loan.layout))

    def expose(self, name: str, data: object) -> None:
        """Share for output, then reclaim. Numbers, lists and text take the declared type."""
        self._lend_briefly(name, self._loan(name, data, Mode.OUT), Mode.OUT)

    def import_(self, name: str, array: object) -> None:
        """Share for input, then reclaim."""
        self._lend_briefly(name, self._loan(name, array, Mode.IN), Mode.IN)

    def exchange(self, name: str, array: object) -> None:
        """Share for both, then reclaim."""
        self._lend_briefly(name, self._loan(name, array, Mode.INOUT), Mode.INOUT)

    def event(self, name: str) -> None:
        """Raise an event. Any name is allowed."""
        check(lib.tr_event(self.handle, name.encode()))

    @contextmanager
    def transaction(self, event: str) -> Iterator[None]:
        """Make expose(), import_() and exchange() last until the block ends, then raise `event`.

        If the block ends in an exception, the event fails on every rank and stores nothing.
        """
        check(lib.tr_begin(self.handle, event.encode()))
        self._postponed = []
        try:
            yield
        except BaseException as error:
            with suppress(Error):
                self._lend_briefly(f"the rest of {event}", refusal(repr(error)), Mode.OUT)
            lib.tr_end(self.handle)
            raise
        else:
            check(lib.tr_end(self.handle))
        finally:
            self._postponed = None

    def share(self, name: str, data: object, mode: Mode = Mode.OUT) -> None:
        """Lend `data` until reclaim(). It is kept alive meanwhile."""
        loan = self._loan(name, data, mode)
        check(lib.tr_share_as(self.handle, name.encode(), loan.address, mode, loan.layout))
        self._lent[name].append(loan)

    def reclaim(self, name: str) -> None:
        """Take back the newest share of `name`."""
        status = lib.tr_reclaim(self.handle, name.encode())
        del self._lent[name][-1:]
        check(status)

    @contextmanager
    def shared(self, name: str, data: object, mode: Mode = Mode.OUT) -> Iterator[None]:
        """share() for the length of a block."""
        self.share(name, data, mode)
        try:
            yield
        finally:
            self.reclaim(name)

    @contextmanager
    def access(self, name: str, mode: Mode = Mode.IN) -> Iterator[Any]:
        """Borrow what is shared or remembered, without ghost cells: IN to read, OUT to write.

        The view is valid within the block.
        """
        check(lib.tr_access(self.handle, name.encode(), ctypes.c_void_p(), mode))
        try:
            value, failure = Value(), Failure()
            if lib.tr_value_of(self.handle, name.encode(), value, failure):
                check(lib.tr_raise(self.handle, failure))
            yield view(value.data, value.type[0], bool(mode & Mode.OUT))
        finally:
            check(lib.tr_release(self.handle, name.encode()))

    def describe(self, name: str) -> Description:
        """The buffer that the strategy expects now; for `any`, what is shared or remembered."""
        value, failure = Value(), Failure()
        type_ = self._declared(name, failure)
        if not type_ and lib.tr_value_of(self.handle, name.encode(), value, Failure()):
            check(lib.tr_raise(self.handle, failure))
        type_ = type_ or value.type[0]
        return Description(shape_of(type_), dtype_of(element_of(type_)))

    def flush(self) -> None:
        """Wait until all background output is complete. Collective."""
        check(lib.tr_flush(self.handle))


def init(
    strategy: str | os.PathLike[str] | None = None,
    comm: "MPI.Intracomm | None" = None,
    *,
    text: str | None = None,
) -> Session:
    """Load the file `strategy`, or the strategy `text`. Collective over `comm`.

    A serial program gives no `comm`, and needs no mpi4py. With `servers:` in the strategy, server
    ranks never return, and the others compute on the session's `comm`.
    """
    options = Options(size=ctypes.sizeof(Options))
    options.strategy_path = None if strategy is None else os.fsencode(strategy)
    options.strategy_text = None if text is None else text.encode()
    if comm is not None:
        from mpi4py import MPI

        require_same_mpi(MPI.Get_library_version())
        if MPI.Is_initialized() and not MPI.Is_finalized() and MPI.COMM_WORLD.size > 1:
            abort_after_uncaught_exception(_has_open_session)
        comm = MPI.Intracomm(
            comm
        )  # Tailrace may replace the handle, so not in the caller's object.
        options.world = MPI._addressof(comm)
    handle = ctypes.c_void_p()
    check(lib.tr_init_with(handle, options))
    session = Session(handle.value or 0, comm)
    open_sessions[session.handle] = session
    return session
