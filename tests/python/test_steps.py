"""Exact sums, digests, and a loop of CG of your own, on the host and on each device."""

import math
import pickle
import unittest

import hexact
import numpy as np
from hexact import Context, Form, Operator, Restriction, Solver, Sum
from numpy.testing import assert_allclose, assert_array_equal
from support import backends, helmholtz, make_space, random


class Sums(unittest.TestCase):
    def test_neither_the_order_nor_the_split_matters(self):
        terms = (random(1000) - 0.5) * 10 ** (12 * random(1000))
        parts = [pickle.loads(pickle.dumps(Sum(terms[n::3][::-1]))) for n in range(3)]
        self.assertEqual(float(parts[2] + parts[0] + parts[1]), float(Sum(terms.reshape(10, 100))))
        self.assertEqual(float(parts[0]), float(Sum(terms[::3])))
        self.assertEqual(float(Sum(terms)), Context("ref").dot(terms, np.ones(1000)))
        self.assertAlmostEqual(float(Sum(terms)) / math.fsum(terms), 1, delta=2**-52)
        self.assertEqual([float(Sum(terms)) for terms in ([1e20, 1, -1e20], 3, [])], [1, 3, 0])

    def test_mistakes_raise(self):
        for terms in "many", [1j], None:
            self.assertRaisesRegex(TypeError, "terms", Sum, terms)
        self.assertRaises(TypeError, lambda: Sum() + 1.0)


class Steps(unittest.TestCase):
    def test_a_loop_of_cg_has_the_bits_of_the_library_s(self):
        b = random(70)
        with self.assertRaises(hexact.NotConverged) as stopped:
            helmholtz("ref").solve(b, preconditioner="none", max_iterations=5)
        for op in map(helmholtz, backends()):
            context = op.context
            x, r, p = context.zeros(70), context.array(b), context.array(b)
            rr = context.dot(r, r)
            for _ in range(5):
                ap = op @ p
                alpha = rr / context.dot(p, ap)
                context.combine([1, alpha], [x, p], x)
                context.combine([1, -alpha], [r, ap], r)
                rr, old = context.dot(r, r), rr
                context.combine([1, rr / old], [r, p], p)
            assert_array_equal(x.numpy(), stopped.exception.solution.x, context.backend)

    def test_the_product_sums_over_the_components(self):
        a, b = random((2, 3, 4, 5))
        expected = Context("ref").product(a, b)
        assert_allclose(expected, (a * b).sum(axis=0), rtol=1e-15)
        for context in map(Context, backends()):
            assert_array_equal(context.product(context.array(a), b).numpy(), expected, context.backend)
        self.assertRaisesRegex(ValueError, "components", context.product, a[0, 0], b[0, 0])

    def test_local_digests_and_test_data_are_those_of_unshared_nodes(self):
        apart = Restriction(Context("ref"), np.arange(12).reshape(3, 4))
        shared = apart.randomize(7, np.empty((2, 12), np.float32))
        for context in map(Context, backends()):
            local = context.randomize(7, context.zeros((2, 3, 4), np.float32))
            assert_array_equal(local.numpy(), apart.gather(shared), context.backend)
            self.assertEqual(context.digest(local), apart.digest(shared))
        self.assertRaisesRegex(ValueError, "elements, nodes", context.digest, np.ones(3))


class Outcomes(unittest.TestCase):
    def test_a_solution_names_its_method_and_true_residual_but_unpacks_into_four(self):
        space, b = make_space(), random(70)
        heat = Operator.helmholtz(space, diffusion=1, mass=1)
        flow = Operator.sum(heat, Operator.convection(space, space.geometry()))
        for op, method, solution in [
            (heat, "cg", heat.solve(b, rtol=1e-3, true_residual=True)),
            (heat, "cg", Solver(heat, rtol=1e-3, true_residual=True).solve(b)),
            (flow, "gmres", Solver(flow, rtol=1e-3, true_residual=True).solve(b)),
        ]:
            x, _, _, _ = copy = pickle.loads(pickle.dumps(solution))
            self.assertEqual(copy.method, method)
            assert_allclose(copy.true_residual, np.linalg.norm(b - op @ x) / np.linalg.norm(b))
        for given in b, 0 * b:
            self.assertTrue(math.isnan(heat.solve(given).true_residual))
        self.assertEqual(heat.solve(0 * b, true_residual=True).true_residual, 0)

    def test_results_tell_what_the_guess_was_worth(self):
        space, b = make_space(), random(70)
        solver = Solver(Operator.helmholtz(space, diffusion=1, mass=1), method="gmres", restart=10, history=1)
        first, second = solver.solve(b), solver.solve(b)
        assert_allclose([first.rhs_norm, first.first_residual], [np.linalg.norm(b), 1])
        self.assertEqual(first.cycles, math.ceil(first.iterations / 10))
        self.assertLess(second.first_residual, 1e-7)
        form = Form(space, "unknown u\n energy: (u - 1)^2")
        root = form.solve(np.full(70, 0.75))
        assert_allclose([root.rhs_norm, root.first_residual], [np.linalg.norm(form.residual(0 * b)), 0.25])

    def test_a_root_names_its_method_and_preconditioner(self):
        form = Form(make_space(), "unknown u\n test v\n residual: (u + grad(u)[0] / 10 - 1) * v")
        root = form.solve(preconditioner="block_jacobi")
        self.assertEqual((root.method, root.preconditioner), ("gmres", "block_jacobi"))
