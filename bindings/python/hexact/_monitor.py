"""The callback of a solve, through which a Ctrl-C or a monitor's exception ends it.

ctypes prints and forgets an exception that leaves a callback. A function cannot catch them all, since Python runs
the handlers of pending signals as it enters one, before any `try`. A generator resumes inside its `try`.
"""

import ctypes as ct
import itertools
import threading
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from . import _api
from ._arguments import wrong_type
from ._guard import Guard

Monitor = Callable[[int, float], object]
Listener = Callable[[float], int]  # takes a residual, and gives a status
Outcome = TypeVar("Outcome")

# A generator takes one value. Of hx_cg_monitor's arguments that is the residual: every 64-bit Linux ABI passes the
# first double in the same register, whatever integers precede it.
ResidualMonitor = ct.CFUNCTYPE(ct.c_int, ct.c_double)


def watch(
    guard: Guard, monitor: Monitor | None, raised: list[BaseException]
) -> Generator[int, float | None, None]:
    """Is sent each residual, and then None."""
    try:
        iterations, held_once = itertools.count(), (1, threading.get_ident())
        while (residual := (yield _api.HX_SUCCESS)) is not None:
            if monitor is not None:
                try:
                    guard.lock.release()  # the monitor may wait for another thread's call
                    monitor(next(iterations), residual)
                finally:
                    guard.lock._acquire_restore(held_once)  # as a Condition does: no signal interrupts this
    except BaseException as error:  # noqa: BLE001 (it is raised again after the solve)
        raised += [error]
    while True:
        yield _api.HX_ERROR_CALLBACK


def as_callback(listener: Listener | None) -> Any:
    return ct.cast(ResidualMonitor(listener), _api.hx_cg_monitor) if listener else _api.hx_cg_monitor(0)


class Relay:
    """A listener that passes on to another, with no Python code between, for an object that keeps its callback."""

    __slots__ = ("__call__",)
    __call__: Listener


def monitored(guard: Guard, monitor: Monitor | None, solve: Callable[[Listener | None], Outcome]) -> Outcome:
    """Calls `solve` with a listener, if one is needed, and then raises what was raised in that."""
    if not callable(monitor):
        if monitor:
            raise wrong_type("monitor", monitor, "callable")
        monitor = None
    raised: list[BaseException] = []
    with guard.solving:
        if monitor is None and threading.current_thread() is not threading.main_thread():
            return solve(None)  # signals are handled in the main thread alone
        watcher = watch(guard, monitor, raised)
        try:
            next(watcher)
            outcome = solve(watcher.send)
        finally:
            next(watcher, None)
    if raised:
        raise raised.pop()
    return outcome
