"""Threads, the garbage collector, forks, signals and pools."""

import copy
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import hexact
import numpy as np
from hexact import Basis, Context, Mesh, Operator, Space
from support import helmholtz, in_threads, isolated, make_space, random


def long_problem(cells=10**6):
    """A sound one that takes an iteration for each cell."""
    space = Space(Mesh.box(Context("cpu"), [cells]), 1)
    return Operator.helmholtz(space, diffusion=1, mask=space.mark("xmin")), np.ones(space.nodes)


class Paused:
    """While this is entered, another thread is inside the monitor of a solve."""

    def __init__(self, op):
        self.inside, self.go_on = threading.Event(), threading.Event()
        self.thread = threading.Thread(target=op.solve, args=[np.ones(70)], kwargs={"monitor": self.pause})

    def pause(self, *_):
        self.inside.set()
        self.go_on.wait()

    def __enter__(self):
        self.thread.start()
        self.inside.wait()

    def __exit__(self, *_):
        self.go_on.set()
        self.thread.join()


def in_child(function):
    """The result of a function in a forked process, or its exception."""
    ours, theirs = multiprocessing.Pipe()
    if (child := os.fork()) == 0:
        signal.alarm(30)
        try:
            theirs.send(function())
        except Exception as error:  # noqa: BLE001
            theirs.send(error)
        os._exit(0)
    theirs.close()
    result = ours.recv()
    os.waitpid(child, 0)
    return result


class Threads(unittest.TestCase):
    @isolated
    def test_threads_share_an_operator(self):
        op = Operator.helmholtz(make_space("ref", (6, 6, 6)), diffusion=1, mass=1)
        inputs = random((4, op.shape[0]))

        def work(n):
            results = {(op @ inputs[n]).tobytes() for _ in range(20)}
            return results, op.solve(inputs[n], rtol=0.5).x.tobytes(), op.context.dot(inputs[n], inputs[n])

        self.assertTrue(in_threads(work, 4) == [work(n) for n in range(4)])

    @isolated
    def test_each_thread_gets_its_own_error(self):
        context = Context("cpu")
        sys.setswitchinterval(1e-6)

        def fail(n):
            for _ in range(500):
                self.assertRaisesRegex(hexact.Error, f"absent{n}", Mesh.read, context, f"absent{n}.msh")

        in_threads(fail, 4)

    @isolated
    def test_contexts_do_not_wait_for_each_other(self):
        together = threading.Barrier(2, timeout=20)
        solve = lambda _: helmholtz().solve(np.ones(70), monitor=lambda *_: together.wait()).iterations
        first, second = in_threads(solve, 2)
        self.assertEqual(first, second)

    @isolated
    def test_any_thread_may_collect_a_context_s_garbage(self):
        sys.setswitchinterval(1e-6)
        done = threading.Event()
        gc.freeze()

        def work(n):
            if n == 0:
                while not done.is_set():
                    gc.collect()
                return None
            try:
                space, u, results = make_space(), np.ones(70), set()
                for _ in range(1500):
                    op = Operator.helmholtz(space, mass=1)
                    cycle = [op, *(space.context.borrow(u) for _ in range(8))]
                    cycle.append(cycle)
                    results.add((op @ u).tobytes())
                return len(results)
            finally:
                done.set()

        self.assertEqual(in_threads(work, 3), [None, 1, 1])

    @isolated
    def test_a_finaliser_leaves_its_work_to_the_thread_in_the_context(self):
        def resident():
            with open("/proc/self/statm") as pages:
                return int(pages.read().split()[1]) * os.sysconf("SC_PAGESIZE")

        def inside_the_solve(*_):
            before = resident()
            in_threads(lambda _: bases.clear(), 1)
            raise TimeoutError(before, resident())

        op, b = long_problem(10**5)
        bases = [Basis.dense(op.context, np.ones((16, 1024, 1024)))]  # of 134 MB
        signal.signal(signal.SIGALRM, inside_the_solve)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with self.assertRaises(TimeoutError) as stopped:
            op.solve(b, max_iterations=10**7)
        before, during = stopped.exception.args
        self.assertLess(before - during, 100e6)
        self.assertGreater(before - resident(), 100e6)

    @isolated
    def test_a_monitor_may_wait_for_another_thread_s_call(self):
        op, u = helmholtz(), random(70)
        expected = (op @ u).tobytes()
        with Paused(op):
            self.assertEqual((op @ u).tobytes(), expected)

    @isolated
    def test_monitored_solves_and_other_calls_interleave(self):
        op, b = helmholtz(), random((4, 70))

        def work(n):
            solve = lambda: op.solve(b[n], monitor=lambda *_: time.sleep(0)).x
            return {(solve() if n % 2 else op @ b[n]).tobytes() for _ in range(200)}

        self.assertEqual(in_threads(work, 4), [work(n) for n in range(4)])

    def test_a_monitor_may_call_the_library(self):
        op, b = helmholtz(), random(70)
        expected = op.solve(b).x.tobytes()
        inner = set()
        outer = op.solve(b, monitor=lambda *_: inner.add(op.solve(b).x.tobytes()))
        self.assertEqual(inner | {outer.x.tobytes()}, {expected})


class Forks(unittest.TestCase):
    @isolated
    def test_a_child_may_use_what_other_threads_were_using(self):
        op, u, done = helmholtz(), random(70), threading.Event()
        expected = (op @ u).tobytes()

        def apply():
            return in_threads(lambda _: op.solve(u) and (op @ u).tobytes(), 1)[0]

        def keep_busy():
            while not done.is_set():
                op.solve(u)

        with Paused(op):
            self.assertEqual(in_child(apply), expected)
        with ThreadPoolExecutor() as pool:
            pool.submit(keep_busy)
            results = {in_child(lambda: (op @ u).tobytes()) for _ in range(10)}
            done.set()
        self.assertEqual(results | {apply()}, {expected})

    @isolated
    def test_a_monitor_may_fork(self):
        op, u, results = helmholtz(), random(70), set()
        op.solve(u, rtol=0.5, monitor=lambda *_: results.add(in_child(lambda: (op @ u).tobytes())))
        self.assertEqual(results, {(op @ u).tobytes()})

    @isolated
    def test_a_child_refuses_a_context_that_was_caught_in_a_long_call(self):
        op, b = long_problem()
        guess = np.zeros_like(b)
        threading.Thread(target=lambda: op.solve(b, guess, max_iterations=10**7), daemon=True).start()
        while not guess[-1]:
            time.sleep(0.01)
        self.assertIsInstance(in_child(op.diagonal), hexact.Error)
        self.assertEqual(in_child(lambda: helmholtz().shape), (70, 70))


class Signals(unittest.TestCase):
    @isolated
    def test_ctrl_c_ends_a_solve(self):
        op, b = long_problem()
        expected = (op @ b).tobytes()
        for monitor in None, lambda *_: None, lambda *_: time.sleep(100):
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            self.assertRaises(KeyboardInterrupt, op.solve, b, max_iterations=10**7, monitor=monitor)
            self.assertTrue(in_threads(lambda _: (op @ b).tobytes(), 1) == [expected])

    @isolated
    def test_ctrl_c_ends_newton_s_method_within_a_linear_solve(self):
        space = hexact.Space(hexact.Mesh.box(hexact.Context("cpu"), (100000,)), 7)
        form = hexact.Form(space, "unknown u\nenergy: dot(grad(u), grad(u)) / 2 - u\nfix u on boundary: 0")
        u, steps = form.start(), []

        def interrupt_soon(step, _):
            steps.append(step)
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

        with self.assertRaises(KeyboardInterrupt):
            form.solve(u, preconditioner="none", max_iterations=10**7, monitor=interrupt_soon)
        self.assertEqual((steps, u.any()), ([0], False))

    @isolated
    def test_other_handlers_run_during_a_solve_and_may_end_it(self):
        (op, b), calls = long_problem(), []

        def handler(*_):
            calls.append(None)
            if len(calls) == 3:
                raise TimeoutError

        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        self.assertRaises(TimeoutError, op.solve, b, max_iterations=10**7)
        signal.setitimer(signal.ITIMER_REAL, 0)

    @isolated
    def test_ctrl_c_is_never_lost_and_leaves_no_lock_held(self):
        op, u = helmholtz(), random(70)
        expected = (op @ u).tobytes()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for work in op.apply, op.solve, lambda b: op.solve(b, monitor=lambda *_: None):
            for delay in 1e-5 + 1e-3 * random(300):
                with self.assertRaises(KeyboardInterrupt):
                    signal.setitimer(signal.ITIMER_REAL, delay)
                    for _ in range(10000):
                        work(u)
        self.assertEqual(in_threads(lambda _: (op @ u).tobytes(), 1), [expected])

    @isolated
    def test_every_exception_of_a_monitor_comes_out(self):
        op = helmholtz()
        for kind in KeyboardInterrupt, SystemExit, GeneratorExit, StopIteration, MemoryError, hexact.Error:
            seen = []

            def monitor(iteration, _, kind=kind, seen=seen):
                seen.append(iteration)
                if iteration == 2:
                    raise kind

            self.assertRaises(kind, op.solve, np.ones(70), monitor=monitor)
            self.assertEqual(seen, [0, 1, 2])


def stop_short(iterations):
    return helmholtz().solve(np.ones(70), max_iterations=iterations)


class Pickles(unittest.TestCase):
    def test_exceptions_and_results_survive(self):
        with self.assertRaises(hexact.NotConverged) as stopped:
            stop_short(2)
        stopped.exception.label = "the caller's own"
        form = hexact.Form(make_space(), "unknown u\n energy: (u - 1)^2")
        samples = [
            form.items[0],
            make_space().restriction.share,
            hexact.Mesh.box(Context("cpu"), (1,)).groups()[0],
            form.solve(),
            stopped.exception,
            hexact.Error("cause"),
            stop_short(99),
            Context("cpu").compare(*random((2, 3))),
        ]
        public = [getattr(hexact, name) for name in hexact.__all__]
        kinds = {kind for kind in public if isinstance(kind, type) and issubclass(kind, (Exception, tuple))}
        self.assertEqual(set(map(type, samples)), kinds - {hexact.Side})
        for sample in samples:
            for twin in pickle.loads(pickle.dumps(sample)), copy.copy(sample), copy.deepcopy(sample):
                self.assertEqual(
                    repr([twin, getattr(twin, "__dict__", 0)]), repr([sample, getattr(sample, "__dict__", 0)])
                )

    @isolated
    def test_a_pool_passes_on_a_solve_that_stopped_short(self):
        with (
            multiprocessing.get_context("fork").Pool(1) as pool,
            self.assertRaises(hexact.NotConverged) as stopped,
        ):
            pool.apply_async(stop_short, [2]).get(20)
        self.assertEqual(stopped.exception.solution.iterations, 2)
