"""Forms, solvers, groups and vector combinations, as Python presents them."""

import gc
import pickle
import tempfile
import unittest
import weakref
from pathlib import Path

import numpy as np
from hexact import Context, Error, Form, Item, Mesh, NotConverged, Operator, Solver, Space
from support import helmholtz, in_threads, make_space, random

TEXT = """
unknown u
test v
field k at points
param b = [1, 2]
residual: k * dot(grad(u), grad(v)) + (dot(b, grad(u)) + u^3 - 1) * v
fix u on "xmin": y
integral total: u
integral moments: outer(position, b)
nodes slope: grad(u)
"""


def make_form(backend="cpu", **options):
    form = Form(make_space(backend), TEXT, **options)
    form.bind("k", np.ones((6, 25), form.dtype))
    return form


class Forms(unittest.TestCase):
    def test_items_and_shapes(self):
        form = make_form()
        self.assertEqual(form.size, 70)
        self.assertIn(Item("k", "point_field", (6, 25), 0), form.items)
        u = form.start()
        self.assertEqual(form.evaluate("slope", u).shape, (2, 70))
        self.assertIsInstance(form.evaluate("total", u), float)
        form.set("b", [4, 6])
        np.testing.assert_allclose(form.evaluate("moments", u), [[2, 3], [2, 3]])

    def test_params_and_fixed_values_can_be_read(self):
        form, u = make_form(), np.full(70, 9.0)
        np.testing.assert_array_equal(form.get("b"), [1, 2])
        np.testing.assert_array_equal(form.mask, make_space().mark("xmin"))
        form.fix(u)
        np.testing.assert_array_equal(u != 9, form.mask)
        self.assertFalse(form.residual(u)[form.mask].any())

    def test_it_is_the_built_in_operator(self):
        space, u = make_space(), random(70)
        form = Form(space, "unknown u\n test v\n residual: dot(grad(u), grad(v)) + 2 * u * v")
        built_in = Operator.helmholtz(space, diffusion=1, mass=2)
        np.testing.assert_allclose(form.residual(u), built_in @ u, atol=1e-12)
        np.testing.assert_allclose(
            form.linearize(u).tocsr().toarray(), built_in.tocsr().toarray(), atol=1e-12
        )

    def test_back_ends_agree_in_both_precisions(self):
        for dtype in np.float64, np.float32:
            ours, theirs = (make_form(backend, dtype=dtype).solve() for backend in ("cpu", "ref"))
            self.assertEqual(
                (ours.u.dtype, ours.u.tobytes(), ours[1:]), (dtype, theirs.u.tobytes(), theirs[1:])
            )

    def test_a_bound_array_is_kept_and_read_at_each_call(self):
        form, k = Form(make_space(), "field k per element\n integral total: k"), np.ones(6)
        form.bind("k", k)
        k *= 3
        alive = weakref.ref(k)
        del k
        gc.collect()
        self.assertAlmostEqual(form.evaluate("total"), 3)
        form.bind("k", np.zeros(6))
        self.assertIsNone(alive())

    def test_a_jacobian_outlives_its_form_and_moves(self):
        u, du = random(70), random(70)
        moved, fresh = make_form().linearize(2 * u), make_form().linearize(u)
        gc.collect()
        self.assertFalse(np.array_equal(moved @ du, fresh @ du))
        moved.set_state(u)
        np.testing.assert_array_equal(moved @ du, fresh @ du)

    def test_unknowns_on_two_spaces(self):
        mesh = Mesh.box(Context("cpu"), (2, 2))
        high, low = Space(mesh, 2), Space(mesh, 1, points=4)
        form = Form(high, "unknown u[2]\n unknown p\n start u: position\n start p: 7", spaces={"p": low})
        state = form.start()
        np.testing.assert_allclose(form.part(state, "u"), high.geometry(), atol=1e-15)
        np.testing.assert_array_equal(form.part(state, "p"), [7] * 9)
        self.assertTrue(np.shares_memory(form.part(state, "p"), state))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "flow.vtu")
            high.write_fields(path, {name: form.part(state, name) for name in "up"}, {"p": low})
            self.assertIn(b'Name="p"', path.read_bytes())

    def test_groups_of_your_own(self):
        space = Space(Mesh.box(Context("cpu"), (4, 1)), 1)
        space.add_group("left", [0])
        space.add_group("lid", [1, 2], [3, 3])
        form = Form(space, 'integral area on "left": 1\n integral length on "lid": normal[1]')
        np.testing.assert_allclose([form.evaluate("area"), form.evaluate("length")], [0.25, 0.5])
        self.assertEqual(space.mark("lid").sum(), 3)

    def test_a_nan_is_traced(self):
        form = Form(make_space(), "unknown u\n test v\n residual: log(u - 1) * v")
        with self.assertRaisesRegex(Error, "line 3"):
            form.check_finite(form.start())
        with self.assertRaisesRegex(NotConverged, "line 3") as caught:
            form.solve()
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).solution.steps, 0)

    def test_threads_share_a_form(self):
        form = make_form()
        self.assertEqual(len(set(in_threads(lambda _: form.solve().u.tobytes(), 3))), 1)

    def test_bad_arguments(self):
        form, space, u = make_form(), make_space(), np.zeros(70)
        for kind, words, call in [
            (TypeError, "space", lambda: Form(None, TEXT)),
            (TypeError, "text", lambda: Form(space, TEXT.encode())),
            (ValueError, "NUL", lambda: Form(space, "unknown u\0")),
            (ValueError, "line 2", lambda: Form(space, "unknown u\n integral i: w")),
            (TypeError, "spaces", lambda: Form(space, TEXT, spaces=[space])),
            (TypeError, "each space", lambda: Form(space, TEXT, spaces={"u": 1})),
            (ValueError, "it has b", lambda: form.set("c", 1)),
            (ValueError, "shape", lambda: form.set("b", 1)),
            (TypeError, "b is", lambda: form.set("b", ["1", "2"])),
            (ValueError, "shape", lambda: form.bind("k", np.ones((25, 6)))),
            (TypeError, "float32", lambda: form.residual(u.astype(np.float32))),
            (ValueError, "no result", lambda: form.evaluate("u", u)),
            (ValueError, r"\bu\b", lambda: form.residual()),
            (ValueError, r"\bk\b", lambda: Form(space, TEXT).residual(u)),
            (ValueError, "method", lambda: form.solve(method="lu")),
            (TypeError, "monitor", lambda: form.solve(monitor=1)),
            (ValueError, "shape", lambda: space.add_group("g", [0, 1], [0])),
            (ValueError, "no field", lambda: space.write_fields("x.vtu", {"u": u}, {"p": space})),
            (TypeError, "operator", lambda: Solver(form)),
            (
                TypeError,
                "Solver.s precondition",
                lambda: Solver(helmholtz(), preconditioner=Solver(helmholtz())),
            ),
            (ValueError, "1 coefficients", lambda: space.context.combine([1], [u, u])),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                call()


class Solvers(unittest.TestCase):
    def test_it_follows_a_jacobian(self):
        jacobian, b = make_form().linearize(random(70)), random(70)
        b[make_space().mark("xmin")] = 0
        solver = Solver(jacobian, rtol=1e-12)
        for _ in range(2):
            np.testing.assert_allclose(jacobian @ solver.solve(b).x, b, atol=1e-10)
            jacobian.set_state(3 * random(70))

    def test_each_solve_has_its_own_monitor(self):
        solver, b, seen = Solver(helmholtz(), method="gmres"), random(70), []
        with self.assertRaises(ZeroDivisionError):
            solver.solve(b, monitor=lambda iteration, _: 1 / (3 - iteration))
        iterations = solver.solve(b, monitor=lambda iteration, _: seen.append(iteration)).iterations
        self.assertEqual(in_threads(lambda _: solver.solve(b).iterations, 2), [iterations] * 2)
        self.assertEqual(seen, list(range(iterations + 1)))

    def test_a_function_preconditions(self):
        op, b = helmholtz(), random(70)
        inner = Solver(op, preconditioner="multigrid")
        built_in = Solver(op, method="gmres", preconditioner="multigrid").solve(b)
        np.testing.assert_array_equal(Solver(op, preconditioner=inner.precondition).solve(b).x, built_in.x)
        rough = Solver(op, rtol=0.1)
        nested = Solver(op, preconditioner=lambda r: rough.solve(r).x)
        self.assertEqual(in_threads(lambda _: nested.solve(b).iterations <= 9, 2), [True] * 2)
        np.testing.assert_array_equal(Solver(op, preconditioner=lambda r: 2 * r).precondition(b), 2 * b)

    def test_what_a_preconditioner_raises_ends_the_solve(self):
        def interrupted(r):
            raise KeyboardInterrupt

        op, b = helmholtz(), random(70)
        with self.assertRaises(KeyboardInterrupt):
            Solver(op, preconditioner=interrupted).solve(b)
        with self.assertRaisesRegex(ValueError, "preconditioner's result"):
            Solver(op, preconditioner=lambda r: r[1:]).solve(b)
        solver = Solver(op, preconditioner=lambda r: solver.precondition(r))
        with self.assertRaisesRegex(ValueError, "own callback"):
            solver.solve(b)

    def test_it_follows_coefficients_and_remembers_solutions(self):
        space, b = make_space(), random(70)
        diffusion = Operator.helmholtz(space, diffusion=1, mass=1)
        convection = Operator.convection(space, np.zeros((space.basis.dimension, 70)))
        op = Operator.sum(diffusion, convection)
        solver = Solver(op, preconditioner="multigrid", preconditioner_op=diffusion, rtol=1e-10, history=2)
        diffusion.set_mass(5)
        diffusion.set_diffusion(2)
        convection.set_velocity(np.ones((space.basis.dimension, 70)))
        first = solver.solve(b)
        fresh = Operator.helmholtz(space, diffusion=2, mass=5)
        np.testing.assert_allclose(fresh @ first.x + convection @ first.x, b, atol=1e-8)
        self.assertEqual(solver.solve(2 * b).iterations, 0)
        self.assertEqual(fresh.choose_preconditioner(), "jacobi")
        with self.assertRaisesRegex(ValueError, "not made by"):
            op.set_mass(1)

    def test_a_solve_that_stops_short(self):
        with self.assertRaises(NotConverged) as caught:
            Solver(helmholtz(), max_iterations=2).solve(random(70))
        self.assertEqual(caught.exception.solution.iterations, 2)

    def test_a_combination(self):
        a, b = np.arange(6.0).reshape(2, 3), np.ones((2, 3))
        self.assertIs(Context("cpu").combine([2, -1], [a, b], out=b), b)
        np.testing.assert_array_equal(b, 2 * a - 1)
