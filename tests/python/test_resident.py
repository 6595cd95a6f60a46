"""Arrays in a context's own memory."""

import gc
import tempfile
import unittest
import weakref
from pathlib import Path

import numpy as np
from hexact import (
    Context,
    Form,
    Operator,
    Probes,
    Resident,
    Restriction,
    Side,
    Solver,
    read_checkpoint,
    write_checkpoint,
)
from numpy.testing import assert_array_equal
from support import HAS_HDF5, backends, make_space, random


class Residents(unittest.TestCase):
    def test_arithmetic_and_views_are_numpy_s(self):
        def work(a, b):
            c = 0.5 * a - b * a + -b * np.float32(3)
            row = c[-1]
            row += a[0]
            row *= 2
            c[:2] -= b[1:]
            c[0][1] = 7
            c.reshape(-1)[5:8] = a.reshape((4, -1))[1]
            return c.copy()

        for backend in backends():
            for dtype in np.float64, np.float32:
                context, (a, b) = Context(backend), random((2, 3, 4), dtype)
                found = work(context.array(a), context.array(b))
                self.assertIsInstance(found, Resident)
                assert_array_equal(found.numpy(), work(a, b), strict=True)

    def test_a_time_loop_stays_resident_and_has_the_bits_of_numpy_s(self):
        def march(backend, is_resident):
            space = make_space(backend, (2, 1))
            u = space.context.array(space.geometry()[0]) if is_resident else space.geometry()[0]
            form = Form(space, "unknown w\n test v\n field u\n residual: (w - u^2) * v\n integral total: w")
            form.bind("u", u)
            inner = Solver(Operator.helmholtz(space, mass=1))
            kinds = set()
            solver = Solver(
                form.linearize(u),
                preconditioner=lambda r: kinds.add(type(r)) or inner.precondition(r),
                rtol=0.1,
            )
            for _ in range(2):
                u -= solver.solve(form.residual(u)).x
            self.assertEqual(kinds, {type(u)})
            self.assertIsInstance(form.part(u, "w"), type(u))
            return (
                form.evaluate("total", u),
                Probes(space, [[0.3, 0.4]]).values(u),
                space.restriction.digest(u),
            )

        for backend in backends():
            self.assertEqual(march(backend, True), march("ref", False))

    def test_numpy_s_array_may_stand_on_either_side(self):
        a, b = random((2, 5))
        for context in map(Context, backends()):
            own = context.array(a)
            found = [result.numpy() for result in (own + b, b + own, own - b, b - own, b * own)]
            assert_array_equal(found, [a + b, b + a, a - b, b - a, b * a], context.backend)

    @unittest.skipUnless(HAS_HDF5, "HDF5 was not built")
    def test_a_checkpoint_carries_it_to_the_next_back_end(self):
        u, before = random((2, 70)), make_space("ref")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "u.h5")
            write_checkpoint(before, path, {"u": u})
            for space in map(make_space, backends()):
                own = space.context.zeros(u.shape)
                self.assertIs(read_checkpoint(space, path, {"u": own})["u"], own)
                assert_array_equal(own.numpy(), u, space.context.backend)
                write_checkpoint(space, path, {"u": -own})
                u = -u

    def test_factors_may_be_read_in_place_and_are_then_kept_alive(self):
        for context in map(Context, backends()):
            side, factors = Side(Restriction(context, [[0, 1], [1, 2]])), context.array(np.ones((2, 2)))
            copied, own = (Operator.from_factors(factors, side, copy=copy) for copy in (True, False))
            factors[1] = 3
            assert_array_equal([op @ np.ones(3) for op in (copied, own)], [[1, 2, 1], [1, 4, 3]])
            new = context.array(np.full((2, 2), 5.0))
            own.set_factors(new)
            both, watches = Operator.sum(own, copied), [weakref.ref(factors), weakref.ref(new)]
            del own, factors, new
            gc.collect()
            self.assertEqual([watch() is None for watch in watches], [True, False])
            assert_array_equal(both @ np.ones(3), [6, 12, 6])

    def test_mistakes_raise(self):
        context = Context("cpu")
        a = context.zeros((2, 3))
        self.assertRaisesRegex(TypeError, r"numpy\(\)", np.asarray, a)
        self.assertRaisesRegex(TypeError, "Context.zeros", Resident, context, (2,), float)
        self.assertRaisesRegex(TypeError, "float32", a.__add__, context.zeros((2, 3), np.float32))
        self.assertRaisesRegex(ValueError, "shape", a.__mul__, context.zeros((3, 2)))
        self.assertRaisesRegex(ValueError, "another context", a.__sub__, Context("ref").zeros((2, 3)))
        self.assertRaisesRegex(ValueError, "no step", a.__getitem__, slice(None, None, 2))
        self.assertRaisesRegex(ValueError, "negative", context.zeros, (-2, -3))
        self.assertRaisesRegex(TypeError, "the other operand is of the type int", a.__add__, 1)
        self.assertIn("(2, 3) of float64 on cpu", repr(a))
        self.assertRaises(IndexError, a.__getitem__, 2)
        self.assertRaises(ValueError, a.reshape, 5)

    def test_it_is_freed_at_once_and_a_view_keeps_its_memory(self):
        gc.disable()
        self.addCleanup(gc.enable)
        whole = Context("cpu").array(np.arange(6.0))
        view, watch = whole[4:], weakref.ref(whole)
        del whole
        self.assertIsNone(watch())
        assert_array_equal(view.numpy(), [4, 5])
