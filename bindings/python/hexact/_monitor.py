"""The callbacks of a solve, through which a Ctrl-C or an exception of the user's own functions ends it.

ctypes prints and forgets an exception that leaves a callback. A function cannot catch them all, since Python runs
the handlers of pending signals as it enters one, before any `try`. A generator resumes inside its `try`.
"""

import ctypes as ct
import functools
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
        while (residual := (yield _api.HX_SUCCESS)) is not None and not raised:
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


def serve(
    guard: Guard, work: Callable[[int, int], None], raised: list[BaseException]
) -> Generator[int, int | None, None]:
    """Is sent the first four arguments of each hx_cg_callback, and then None. The monitor reports its failure."""
    try:
        held_once = 1, threading.get_ident()
        while (yield 0) is not None:  # the user's pointer
            yield 0  # the count, which is 1
            inputs = yield 0
            outputs = yield 0
            try:
                guard.lock.release()
                work(inputs or 0, outputs or 0)
            finally:
                guard.lock._acquire_restore(held_once)
    except BaseException as error:  # noqa: BLE001 (it is raised again after the solve)
        raised += [error]
    while True:
        yield 0


def as_list_callback(listener: Callable[[int], int]) -> Any:
    """`min` hands each argument to its key, with no Python code between, and returns the first: 0, a success."""
    signature = ct.CFUNCTYPE(ct.c_int, ct.c_size_t, ct.c_int, ct.c_size_t, ct.c_size_t)
    return ct.cast(signature(functools.partial(min, key=listener)), _api.hx_cg_callback)


def as_callback(listener: Listener | None) -> Any:
    return ct.cast(ResidualMonitor(listener), _api.hx_cg_monitor) if listener else _api.hx_cg_monitor(0)


class Relay:
    """A listener that passes on to another, with no Python code between, for an object that keeps its callback."""

    __slots__ = ("__call__",)
    __call__: Listener


def monitored(
    guard: Guard,
    monitor: Monitor | None,
    solve: Callable[[Listener | None], Outcome],
    shared: list[BaseException] | None = None,
) -> Outcome:
    """Calls `solve` with a listener, if one is needed, and then raises what was raised in that, or in `shared`."""
    if not callable(monitor):
        if monitor:
            raise wrong_type("monitor", monitor, "callable")
        monitor = None
    raised = [] if shared is None else shared
    with guard.solving:
        if monitor is None and shared is None and threading.current_thread() is not threading.main_thread():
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
