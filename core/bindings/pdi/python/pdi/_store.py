"""PDI's store: a session whose buffers bring their own types, and whose accesses have no block."""

import ctypes
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np
from tailrace import Mode, Session, StateError
from tailrace._buffers import Loan, lend
from tailrace._errors import check
from tailrace._library import BUFFER_OWN_TYPE, BUFFER_TEMPORARY, Failure, Value, lib
from tailrace._views import view

from pdi import _library


class Store(Session):
    """`_lent` mirrors the part of each name's stack that Python has pushed."""

    def _loan(self, name: str, data: object, mode: Mode) -> Loan:
        loan = lend(data, mode, None)
        loan.layout.flags |= BUFFER_OWN_TYPE
        return loan

    def _top(self, name: str) -> tuple[Value, Loan | None]:
        """What is under `name`, and Python's loan of it unless C has shared over that."""
        value, loans = Value(), self._lent[name]
        lib.tr_value_of(self.handle, name.encode(), value, Failure())
        return value, loans[-1] if loans and loans[-1].address == value.data else None

    def share(self, name: str, data: object, mode: Mode = Mode.OUT) -> None:
        super().share(name, data, mode)
        if self._lent[name][-1].layout.flags & BUFFER_TEMPORARY:  # Tailrace has a copy.
            self._lent[name].pop()

    def borrow(self, name: str, mode: Mode) -> Any:
        check(lib.tr_access(self.handle, name.encode(), ctypes.c_void_p(), mode))
        value, loan = self._top(name)
        if loan:
            self._lent[name].append(loan)
        if not mode:
            return None
        if not loan or not isinstance(loan.owner, np.ndarray):
            return view(value.data, value.type[0], bool(mode & Mode.OUT))
        array = loan.owner.view()  # It may be kept, as it holds on to the memory.
        array.flags.writeable = bool(mode & Mode.OUT)
        return array

    def _end(self, name: str, call: Callable[[int, bytes], int]) -> None:
        _, loan = self._top(name)
        status = call(self.handle, name.encode())
        if loan:
            self._lent[name].pop()
        check(status)

    def release(self, name: str) -> None:
        self._end(name, lib.tr_release)

    def reclaim(self, name: str) -> None:
        self._end(name, lib.tr_reclaim)

    def multi_expose(self, event: str, shares: Iterable[tuple[str, object, Mode]]) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(self.transaction(event))
            except StateError:  # In a hook, or in a transaction that C has begun.
                for share in shares:
                    stack.enter_context(self.shared(*share))
                self.event(event)
            else:  # A rank whose share fails still tells the others.
                for name, data, mode in shares:
                    self._lend_briefly(name, self._loan(name, data, mode), mode)


_stores: dict[int, Store] = {}


def current() -> Store:
    """The store of whoever has called PDI_init: Python, C or Fortran."""
    handle = _library.lib.PDI_tailrace()
    if handle not in _stores:
        _stores.clear()
        if not handle:
            raise StateError("PDI is not initialised; call pdi.init first")
        _stores[handle] = Store(handle)
    return _stores[handle]
