"""What the package computes."""

import copy
import gc
import tempfile
import unittest
import warnings
import weakref
from pathlib import Path

import hexact
import numpy as np
import scipy.sparse.linalg
from hexact import Basis, Context, Mesh, Operator, Restriction, Side, Space
from numpy.testing import assert_allclose, assert_array_equal
from support import helmholtz, make_space, random


class Foreign:
    """An array that is known only through DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Arrays(unittest.TestCase):
    def test_results_go_into_the_caller_s_array(self):
        op = helmholtz()
        u, out, other = random(op.shape[0]), np.zeros(op.shape[0]), np.zeros(op.shape[0])
        self.assertIs(op.apply(u, out), out)
        op.apply(Foreign(u), Foreign(other))
        u.flags.writeable = False
        for result in other, op @ u, op @ op.context.borrow(u), helmholtz("ref") @ u:
            self.assertEqual(result.tobytes(), out.tobytes())
        assert_allclose(op.apply(u, other, add=True), 2 * out, atol=1e-13)

    def test_wrong_arrays_raise(self):
        op = helmholtz(components=2)
        n = op.shape[0]
        frozen = np.zeros(n)
        frozen.flags.writeable = False
        for wrap in lambda array: array, Foreign:
            for error, words, array in [
                (TypeError, "float32", np.zeros(n, np.float32)),
                (TypeError, "float64 or float32", np.zeros(n, int)),
                (ValueError, "shape", np.zeros(n + 1)),
                (ValueError, "shape", np.zeros((n // 2, 2))),
                (ValueError, "contiguous", np.zeros(2 * n)[::2]),
                (ValueError, "contiguous", np.zeros((2, n // 2), order="F")),
            ]:
                self.assertRaisesRegex(error, words, op.apply, wrap(array), np.zeros(n))
        self.assertRaisesRegex(TypeError, "not an array", op.apply, [0.0] * n)
        self.assertRaisesRegex(TypeError, ">f8", op.apply, np.zeros(n, ">f8"))
        self.assertRaisesRegex(TypeError, "out is needed", op.apply, Foreign(np.zeros(n)))
        self.assertRaisesRegex(ValueError, "read-only", op.apply, np.zeros(n), frozen)
        self.assertRaisesRegex(ValueError, "overlap", op.apply, *[np.zeros(n)] * 2)

    def test_wrong_options_raise(self):
        space = make_space()
        self.assertRaisesRegex(hexact.Error, "absent", Context, "absent")
        self.assertRaisesRegex(hexact.Error, "none.msh", Mesh.read, space.context, Path("none.msh"))
        self.assertRaisesRegex(
            ValueError, "mask has the shape", Operator.helmholtz, space, mass=1, mask=[True]
        )
        self.assertRaisesRegex(
            TypeError, "mask is", Operator.helmholtz, space, mass=1, mask=range(space.nodes)
        )
        self.assertRaisesRegex(ValueError, "outside the range", Restriction, space.context, [[2**32]])
        self.assertRaisesRegex(ValueError, "out of range", Basis.lagrange, space.context, 1, 2**32 + 2)
        self.assertRaisesRegex(ValueError, "radau", make_space, quadrature="radau")
        self.assertRaises(TypeError, Restriction, space.context, [[0.5]])
        self.assertRaises(TypeError, copy.copy, space)

    def test_objects_keep_alive_what_they_use(self):
        op, array = helmholtz(), np.ones(70)
        vector, watch = op.context.borrow(array), weakref.ref(array)
        del array
        gc.collect()
        assert_allclose((op @ vector).sum(), 2)
        del vector
        self.assertIsNone(watch())


class Operators(unittest.TestCase):
    def test_scipy_sees_the_operator_and_its_matrix_alike(self):
        space = make_space()
        flow = Operator.convection(space, space.geometry())
        op = Operator.sum(
            Operator.helmholtz(space, diffusion=1 + space.geometry("point_coordinates")[0], mass=1), flow
        )
        dense, u = op.tocsr().toarray(), random(space.nodes)
        self.assertIsInstance(op, scipy.sparse.linalg.LinearOperator)
        assert_allclose(op @ np.eye(space.nodes), dense, atol=1e-13)
        assert_allclose(op.T @ np.eye(space.nodes), dense.T, atol=1e-13)
        assert_allclose((2 * op - flow).H @ u, (2 * dense - flow.tocsr()).T.dot(u).flat, atol=1e-12)
        assert_allclose(op.diagonal(), dense.diagonal())
        x, status = scipy.sparse.linalg.gmres(op, dense @ u, atol=0, restart=70)
        self.assertEqual(status, 0)
        assert_allclose(x, u, atol=1e-2)

    def test_solves(self):
        space = make_space()
        x = space.geometry()[0]
        op = Operator.helmholtz(space, diffusion=1, mask=space.mark("xmin") | space.mark(2))
        seen = []
        solution = op.solve(
            0 * x, np.round(x), preconditioner="multigrid", rtol=1e-12, monitor=lambda k, _: seen.append(k)
        )
        assert_allclose(solution.x, x, atol=1e-10)
        self.assertEqual(seen, list(range(solution.iterations + 1)))
        with self.assertRaises(hexact.NotConverged) as stopped:
            op.solve(x, max_iterations=2)
        self.assertEqual(stopped.exception.solution.iterations, 2)
        self.assertRaises(ZeroDivisionError, op.solve, x, monitor=lambda k, _: 1 / k)
        single = helmholtz(dtype=np.float32, components=2).solve(np.ones((2, 70), np.float32), rtol=1e-4).x
        self.assertEqual((single.dtype, single.shape), (np.float32, (2, 70)))

    def test_own_mesh_tables_and_factors(self):
        context = Context("cpu")
        restriction, table = Restriction(context, [[0, 1], [1, 2]]), [[0.75, 0.25], [0.25, 0.75]]
        space = Space.from_arrays(restriction, Basis.lagrange(context, 1, 2), [[[0, 1], [1, 4]]])
        assert_allclose(Operator.helmholtz(space, mass=1) @ np.ones(3), [0.5, 2, 1.5])
        for basis in Basis.from_tables(context, 1, table), Basis.dense(context, [table]):
            op = Operator.from_factors(np.array([[1.0, 1], [2, 2]]), Side(restriction, basis))
            assert_array_equal(op @ np.ones(3), [1, 3, 2])
        self.assertRaisesRegex(ValueError, "dense", Space.from_arrays, restriction, basis, [[[0, 1], [1, 4]]])

    def test_bases_restrictions_and_convection(self):
        space = make_space(cells=(2, 1, 2), quadrature="lobatto")
        local = space.restriction.gather(space.geometry())
        assert_array_equal(local, space.geometry()[:, space.restriction.offsets])
        assert_allclose(space.restriction.scatter(local).sum(), local.sum())
        gradient = space.basis.gradient(local)
        self.assertEqual(gradient.shape, (3, *local.shape))
        assert_allclose(
            np.vdot(space.basis.gradient(gradient, transpose=True), local), np.vdot(gradient, gradient)
        )
        assert_allclose(space.convect(local, local), local, atol=1e-13)

        derivative = Basis.lagrange(space.context, 1, 4, quadrature="lobatto").gradient(np.eye(4))[0]
        fields, cofactors = local.reshape(3, 4, 4, 4, 4), space.geometry("cofactors").reshape(9, 4, 4, 4, 4)
        du = space.context.convect(
            fields[0], [derivative] * 3, fields, cofactors, space.geometry("inverse_determinant").ravel()
        )
        self.assertEqual(du.tobytes(), space.convect(local, local[0]).tobytes())

    def test_dots_comparisons_and_files(self):
        space = make_space()
        self.assertEqual(space.context.dot(np.array([1e20, 1, -1e20]), np.ones(3)), 1)
        got, expected = np.array([1, np.nan, -0.0, 1 + 2**-50, 1]), np.array([1, -np.nan, 0, 1, 1 + 2**-52])
        self.assertEqual(space.context.compare(got, expected), (3, 2, -0.0, 0, 3, 4))
        self.assertEqual(space.context.compare(got.astype("f4"), np.ones(5, "f4")).worst_ulps, 2**63 - 1)
        with tempfile.TemporaryDirectory() as folder:
            space.write_vtu(Path(folder, "u.vtu"), space.geometry(), 'a "<b>')
            self.assertIn(
                b'Name="a &#34;&#60;b&#62;" NumberOfComponents="3"', Path(folder, "u.vtu").read_bytes()
            )


class Warnings(unittest.TestCase):
    def test_the_library_s_warnings_are_python_s_at_the_caller_s_line(self):
        corners = [(x + side, y) for side in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
        nodes = "".join(f"{tag} {x} {y} 0\n" for tag, (x, y) in enumerate(corners, 1))
        context = Context("cpu")
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            slit = Path(folder, "slit.msh")  # two squares that touch, but share no node
            slit.write_text(
                f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n8\n{nodes}$EndNodes\n"
                "$Elements\n2\n1 3 0 1 2 3 4\n2 3 0 5 6 7 8\n$EndElements\n"
            )
            with self.assertWarnsRegex(RuntimeWarning, "coincide") as caught:
                self.assertEqual(Mesh.read(context, slit).elements, 2)
            self.assertEqual((len(caught.warnings), caught.filename), (1, __file__))
            warnings.simplefilter("error")
            self.assertRaises(RuntimeWarning, Mesh.read, context, slit)
            self.assertEqual(Mesh.box(context, [3]).elements, 3)


class SmallCalls(unittest.TestCase):
    def test_a_restriction_s_sums(self):
        lines = Restriction(Context("cpu"), [[0, 1], [1, 2]])
        local = np.array([[1.0, 2], [3, 4]])
        assert_array_equal(lines.scatter(local, np.ones(3), add=True), [2, 6, 5])
        assert_array_equal(lines.gather_scatter(local), [[1, 5], [5, 4]])
        self.assertEqual(lines.dot(np.arange(3.0), np.full(3, 2.0)), 6)
        backwards = Restriction(lines.context, [[2, 1], [1, 0]])
        assert_array_equal(lines.randomize(1, np.empty((2, 3)))[0], backwards.randomize(1)[::-1])

    def test_weights_and_samples(self):
        assert_allclose(Basis.lagrange(Context("cpu"), 1, 2).weights(), [5 / 9, 8 / 9, 5 / 9])
        space = make_space()
        (x, y), values = space.sample(space.geometry().prod(axis=0), 5)
        assert_allclose(values, x * y, atol=1e-15)

    def test_a_basis_gives_its_tables_and_adds_to_an_array(self):
        basis, u = Basis.lagrange(Context("cpu"), 2, 3, points=4), random((5, 9))
        assert_array_equal(basis.tables["node_positions"], [-1, 0, 1])
        assert_allclose(basis.tables["derivative"] @ [1, 0, 1], 2 * basis.tables["point_positions"])
        twin = Basis.from_tables(basis.context, 2, **basis.tables, gradient="collocated")
        assert_array_equal(twin.gradient(u), basis.gradient(u))
        self.assertEqual(Basis.dense(basis.context, np.ones((1, 2, 2))).tables, {})
        assert_allclose(basis.interpolate(u, np.ones((5, 16)), add=True), 1 + basis.interpolate(u))
        self.assertRaisesRegex(ValueError, "add needs out", basis.gradient, u, add=True)

    def test_planes_place_the_factors_in_d(self):
        space, factors = make_space(), random((2, 6, 25))
        side, u = Side(space.restriction, space.basis, components=2), random((2, 70))
        planes = np.array([[-1, 1, -1], [-1, 0, -1], [-1, -1, 0]])
        whole = np.where(planes[..., None, None] < 0, 0, factors[planes])
        sparse = Operator.from_factors(factors, side, shared=True, planes=planes)
        assert_allclose(sparse.apply(u), Operator.from_factors(whole, side, shared=True).apply(u), atol=1e-13)
        self.assertRaisesRegex(
            ValueError, r"not \(3, 2, 3, 2\)", Operator.from_factors, factors, side, planes=planes
        )
        self.assertRaises(ValueError, Operator.from_factors, factors, side, shared=True, planes=planes + 1)

    def test_the_versions_and_the_back_ends(self):
        self.assertEqual(hexact.ARITHMETIC_VERSION, hexact._api.HX_ARITHMETIC_VERSION)
        self.assertEqual(set(hexact.BACKENDS), {"ref", "cpu", "cuda", "hip", "omp"})
        self.assertEqual(Context("verify:cpu").backend, "verify:cpu")

    def test_an_array_that_fits_no_node_is_told_the_shape(self):
        probes = hexact.Probes(make_space(), [[0.5, 0.5]])
        self.assertRaisesRegex(ValueError, r"not \(1, 70\) or \(70,\)", probes.values, np.ones(5))

    def test_element_matrices_add_up_and_follow_new_factors(self):
        op = helmholtz(components=2)
        assert_allclose(op.tocoo().toarray(), op.tocsr().toarray(), atol=1e-14)
        op = Operator.from_factors(np.ones((2, 2)), Side(Restriction(op.context, [[0, 1], [1, 2]])))
        op.set_factors(np.array([[1.0, 2], [3, 4]]))
        assert_array_equal(op.tocoo().toarray(), np.diag([1, 5, 4]))

    def test_a_solver_may_keep_the_constant_of_a_singular_problem(self):
        space = make_space()
        laplace, x = Operator.helmholtz(space, diffusion=1), space.geometry()[0]
        for keeps, mean in (False, 0), (True, 7.5):
            solver = hexact.Solver(laplace, keep_constants=keeps)
            assert_allclose(solver.solve(laplace @ x, x + 7).x, x - 0.5 + mean, atol=1e-9)

    def test_the_strategy_says_what_ran(self):
        op = helmholtz()
        op.apply(np.ones(70))
        self.assertEqual(op.context.strategy, "fused")
