"""One thread at a time in a context, whatever threads, finalisers and forks do."""

import ctypes as ct
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from ._library import Error, lib

FORK_PATIENCE = 1  # seconds that a fork waits for other threads' calls


class Guard:
    """Shared by a context and its objects. Whoever takes `lock` calls `sweep` after giving it back."""

    def __init__(self) -> None:
        self.lock: Any = threading.RLock()  # held in each call, but not in the monitor of a solve
        self.solving = threading.RLock()  # held throughout a solve, since the library's calls must nest
        self.dropped: list[int] = []  # references that wait to be released
        self.stream: object = None  # the library's, which must outlive the context's objects
        guards.add(weakref.ref(self, guards.discard))

    def sweep(self, release: Callable[[int], None] = lib.hx_release) -> None:  # at exit, globals may go first
        """Releases what was dropped, or leaves it to the lock's holder. A finaliser must never wait."""
        held = True
        while held and self.dropped:
            try:  # a KeyboardInterrupt may come between taking the lock and noting it
                held = self.lock.acquire(False)
                while held and self.dropped:
                    release(self.dropped.pop())
            finally:
                if held:
                    self.lock.release()


class Reference(ct.c_void_p):
    """One reference to an object of the library."""

    guard: Guard

    def __del__(self) -> None:
        if self.value:
            address, self.value = self.value, None  # another finaliser may still reach it
            self.guard.dropped.append(address)
            self.guard.sweep()


# ---- Forks. The child has only the thread that forked, so no other will give a lock back.


class Abandoned:
    """The lock of a context that a fork caught in mid-change."""

    def acquire(self, *_: object, **__: object) -> bool:
        return False

    def __enter__(self) -> None:
        raise Error("another thread was using this context when the process forked; make a new one")

    def __exit__(self, *_: object) -> None: ...


guards: set[weakref.ref[Guard]] = set()
held_for_fork: dict[int, list[Guard]] = {}  # by the thread that forks


def live_guards() -> list[Guard]:
    return [guard for reference in list(guards) if (guard := reference())]


def before_fork() -> None:
    held = held_for_fork.setdefault(threading.get_ident(), [])
    deadline = time.monotonic() + FORK_PATIENCE
    for guard in live_guards():
        if guard.lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            held.append(guard)


def after_fork() -> None:
    for guard in held_for_fork.pop(threading.get_ident(), []):
        guard.lock.release()
        guard.sweep()


def is_orphaned(lock: Any) -> bool:
    if lock.acquire(False):
        lock.release()
        return False
    return True


def after_fork_in_child() -> None:
    for guard in live_guards():
        if is_orphaned(guard.lock):
            guard.lock = Abandoned()
        if is_orphaned(guard.solving):
            guard.solving = threading.RLock()
    after_fork()
    held_for_fork.clear()


os.register_at_fork(before=before_fork, after_in_parent=after_fork, after_in_child=after_fork_in_child)
