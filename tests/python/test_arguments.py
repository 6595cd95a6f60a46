"""Every parameter of every public call, given what it cannot take."""

import gc
import inspect
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

import hexact
import numpy as np
from hexact import (
    Basis,
    Context,
    Form,
    Jacobian,
    Mesh,
    Operator,
    Probes,
    Restriction,
    Side,
    Solver,
    Space,
    Vector,
)
from support import HAS_HDF5, helmholtz, isolated, make_space, random


def good_calls(folder):
    """Pairs of a callable and arguments that it takes, by name."""
    context = Context("cpu")
    mesh, line = Mesh.box(context, (1, 1, 1)), Basis.lagrange(context, 1, 2)
    space = Space(mesh, 1, quadrature="lobatto")
    pair, op = Restriction(context, [[0, 1]]), Operator.helmholtz(space, mass=1)
    path = Path(folder, "line.msh")
    path.write_text(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n2\n1 0 0 0\n2 1 0 0\n$EndNodes\n"
        "$Elements\n1\n1 1 0 1 2\n$EndElements\n"
    )
    u, local, cube, square = random(8), random((1, 8)), random((1, 2, 2, 2)), np.eye(2)
    edge, lines = {"line": [[0, 1]]}, [SimpleNamespace(type="line", data=[[0, 1]])]
    foreign = SimpleNamespace(points=[[0], [1]], cells=lines, cell_data={}, cell_sets={}, field_data={})
    mask = np.zeros(8, bool)
    rule = {"points": 2, "quadrature": "gauss", "gradient": "direct"}
    tables = {"interpolation": square, "derivative": square, "collocated_derivative": square}
    rows = {name: np.array([-0.5, 0.5]) for name in ("weights", "point_positions", "node_positions")}
    flow = {"derivative": [square] * 3, "velocity": [cube] * 3, "cofactors": [cube] * 9}
    text = "unknown u\n field k\n param a = 1\n energy: (u - a * k)^2\n nodes n: u"
    form = Form(space, text)
    form.bind("k", u)
    solver = {
        "method": "gmres",
        "preconditioner": "none",
        "rtol": 0.1,
        "atol": 0.1,
        "max_iterations": 9,
        "restart": 5,
    }

    def like(array):
        return np.zeros_like(array)

    state = {"space": space, "path": Path(folder, "u.h5"), "items": {"u": like(u)}, "spaces": {"u": space}}
    state |= {"at_points": {"e": like(local)}, "per_element": {"k": random(1)}}

    def call(function, **arguments):
        return function, arguments

    return [
        call(Context, backend="cpu", comm=None),
        call(context.zeros, shape=[2, 3], dtype=float),
        call(context.array, array=u),
        call(context.multiply, a=u, b=u, out=like(u)),
        call(context.product, a=local, b=local, out=like(u)),
        call(context.digest, local=local),
        call(context.randomize, seed=1, out=like(local)),
        call(Vector, context=context, array=u),
        call(context.borrow, array=u),
        call(context.synchronize),
        call(context.dot, a=u, b=u, weights=u),
        call(context.combine, coefficients=[1.0, 2.0], arrays=[u, u], out=like(u)),
        call(context.compare, got=u, expected=u),
        call(context.convect, u=cube, **flow, inverse_determinant=cube, out=like(cube)),
        call(Mesh.read, context=context, path=path),
        call(Mesh.from_arrays, context=context, coordinates=square[:, :1], cells=edge, groups={1: edge}),
        call(Mesh.from_meshio, context=context, mesh=foreign),
        call(Mesh.box, context=context, cells=[3, 2], order=1, periodic=[True], warp=0.5),
        call(Mesh.kershaw, context=context, cells=6, epsilon=0.5),
        call(mesh.refine, levels=1),
        call(mesh.map, expression="2 * position", order=2),
        call(mesh.groups),
        call(Restriction, context=context, offsets=[[0]], nodes=2, signs=[[True]], tridiagonal=[[[0, 1, 0]]]),
        call(pair.gather, shared=random(2), out=random((1, 2))),
        call(pair.scatter, local=random((1, 2)), out=random(2), add=True),
        call(pair.gather_scatter, local=random((1, 2))),
        call(pair.dot, a=random(2), b=random(2)),
        call(pair.randomize, seed=1, out=random(2)),
        call(
            Restriction.from_global,
            context=context,
            nodes=[[7]],
            elements=[3],
            signs=[[True]],
            tridiagonal=[[[0, 1, 0]]],
        ),
        call(line.weights, out=random(3)),
        call(space.sample, u=u, points=2),
        call(pair.digest, shared=random(2)),
        call(Basis.lagrange, context=context, dimension=1, nodes=2, **rule),
        call(Basis.from_tables, context=context, dimension=1, **tables, **rows, gradient="direct"),
        call(Basis.dense, context=context, tables=square[None]),
        call(line.interpolate, values=random((1, 2)), out=random((1, 3)), transpose=False, add=True),
        call(line.gradient, values=random((1, 2)), out=random((1, 1, 3)), transpose=False, add=True),
        call(Space, mesh=mesh, degree=1, **rule),
        call(
            Space.from_arrays,
            restriction=pair,
            basis=line,
            coordinates=np.array([[[0.0, 1]]]),
            order=1,
            uniform=True,
        ),
        call(space.mark, group=1),
        call(space.add_group, name="lid", elements=[0], sides=[3]),
        call(space.write_fields, path=Path(folder, "u.vtu"), fields={"u": u}, spaces={"u": space}, time=0.5),
        call(Probes, space=space, points=np.zeros((1, 3)), tolerance=0.1),
        call(Probes(space, np.eye(3)).values, u=u, out=random(3)),
        call(Probes(space, np.eye(3)).gradients, u=u, out=random((3, 3))),
        *(
            call(function, **state)
            for function in (hexact.write_checkpoint, hexact.read_checkpoint)
            if HAS_HDF5
        ),
        call(space.geometry, quantity="measure", out=like(local)),
        call(space.convect, velocity=[local] * 3, u=local, out=like(local)),
        call(space.write_vtu, path=Path(folder, "u.vtu"), u=u, name="u"),
        call(
            Operator.helmholtz, space=space, diffusion=local, mass=1.0, mask=mask, components=1, dtype=float
        ),
        call(Operator.convection, space=space, velocity=random((3, 8)), mask=mask, components=1),
        call(
            Operator.from_factors,
            factors=random((1, 3)),
            side=Side(pair, line, 1, [0]),
            out=Side(pair, line, 1, [0]),
            shared=True,
            symmetric=False,
            mask=[False, True],
            planes=[[0]],
            copy=False,
        ),
        call(lambda first, others: Operator.sum(first, *others), first=op, others=[op]),
        call(op.prepare),
        call(op.tocsr),
        call(op.tocoo),
        call(Operator.from_factors(random((1, 2)), Side(pair)).set_factors, factors=random((1, 2))),
        call(op.apply, u=u, out=like(u), add=True, transpose=True),
        call(op.dot, x=u),
        call(op.diagonal, out=like(u)),
        call(
            op.solve,
            b=u,
            x=like(u),
            preconditioner="none",
            rtol=0.1,
            atol=0.1,
            max_iterations=9,
            monitor=max,
            true_residual=True,
        ),
        call(op.set_mass, mass=2.0),
        call(Operator.helmholtz(space, diffusion=local).set_diffusion, diffusion=local),
        call(Operator.convection(space, random((3, 8))).set_velocity, velocity=random((3, 8))),
        call(op.choose_preconditioner),
        call(
            Solver,
            operator=op,
            **solver | {"preconditioner": "jacobi"},
            preconditioner_op=op,
            history=2,
            keep_constants=True,
            true_residual=True,
        ),
        call(Solver(op).precondition, r=u, out=like(u)),
        call(Solver(op).solve, b=u, x=like(u), monitor=max),
        call(Form, space=space, text=text, spaces={"k": space}, dtype=float),
        call(form.set, name="a", value=np.array(2.0)),
        call(form.get, name="a"),
        call(form.fix, u=like(u)),
        call(form.bind, name="k", values=u),
        call(form.start, out=like(u)),
        call(form.part, vector=u, name="u"),
        call(form.residual, u=u, out=like(u)),
        call(form.evaluate, name="n", u=u, out=like(u)),
        call(form.check_finite, u=u, name="n"),
        call(form.linearize, u=u),
        call(form.solve, u=like(u), **solver, max_steps=9, monitor=max),
        call(Jacobian, form=form, u=u),
        call(form.linearize(u).set_state, u=u),
        call(lambda stream: setattr(context, "stream", stream), stream=0),
        call(lambda strategy: setattr(context, "strategy", strategy), strategy="slab"),
    ]


def refused_for(good, handles):
    """Values that may not stand in its place."""
    wrong = [handle for handle in handles if not isinstance(handle, type(good))]
    if isinstance(good, bool):
        return ["no", np.ones(2)]
    if isinstance(good, Side):
        sides = [
            good._replace(**{n: v}) for n in good._fields for v in refused_for(getattr(good, n), handles)
        ]
        return [*wrong, tuple(good), *sides]
    if isinstance(good, list):
        return [
            *wrong,
            *([bad, *good[1:]] for bad in refused_for(good[0], handles) if not isinstance(good[0], bool)),
        ]
    if isinstance(good, int):
        return [*wrong, good + 2**64, good - 2**64, 1.5, "many", 1j]
    if isinstance(good, float):
        return [*wrong, 10**400, "much", 1j, [good]]
    if isinstance(good, (str, Path)):
        return [*wrong, f"{good}\0more", 2]
    if isinstance(good, np.ndarray):
        return [*wrong, "array", good.astype(complex), good.astype(object)]
    if good is max:
        return [handle for handle in wrong if not callable(handle)] + [2]
    if good is float:
        return [int, complex, "none", 2]
    return [*wrong, "cpu", 2, 2**40, (2, 2), b"cpu"]


class Arguments(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.calls = good_calls(folder.name)
        space = make_space()
        self.handles = [space.context, Mesh.box(space.context, [1]), space, space.basis, space.restriction]
        self.handles += [Operator.helmholtz(space, mass=1)]

    def test_the_table_has_every_public_call_and_parameter(self):
        listed = {function.__qualname__: (function, given) for function, given in self.calls}
        for kind in (
            Basis,
            Context,
            Form,
            Jacobian,
            Mesh,
            Operator,
            Probes,
            Restriction,
            Solver,
            Space,
            Vector,
        ):
            for name in vars(kind):
                if name[0] != "_" and inspect.isroutine(getattr(kind, name)) and name != "sum":
                    self.assertIn(f"{kind.__name__}.{name}", listed)
        for function, given in self.calls:
            function(**given)
            self.assertEqual(set(inspect.signature(function).parameters) - {"name"}, set(given) - {"name"})

    @isolated
    def test_each_wrong_value_is_refused(self):
        for function, given in self.calls:
            for name, good in given.items():
                for bad in refused_for(good, self.handles):
                    if name == "x" and function.__name__ == "dot":  # SciPy's, which takes operators too
                        continue
                    with self.subTest(call=function.__qualname__, name=name, value=bad):
                        refusals = TypeError, ValueError, *[hexact.Error] * (name in ("group", "path"))
                        self.assertRaises(refusals, function, **{**given, name: bad})

    @isolated
    def test_no_integer_wraps(self):
        for function, given in self.calls:
            for name, good in given.items():
                if type(good) is int and name not in ("max_iterations", "stream", "nodes", "seed"):
                    for bad in good + 2**32, np.int64(good + 2**32), np.uint64(good + 2**63):
                        with self.subTest(call=function.__qualname__, name=name, value=bad):
                            self.assertRaises((ValueError, hexact.Error), function, **{**given, name: bad})
        self.assertRaisesRegex(
            ValueError, "nodes is", Basis.lagrange, self.handles[0], 1, np.int64(2**32 + 2)
        )

    @isolated
    def test_odd_values_work_or_raise_a_documented_error(self):
        other = Context("ref").borrow(np.ones(8))
        odd = [
            None,
            0,
            -1,
            True,
            np.nan,
            np.inf,
            [],
            [[]],
            {},
            np.ones(0),
            np.ones(()),
            np.ones((0, 2)),
            other,
        ]
        for function, given in self.calls:
            for name in given:
                for value in odd:
                    with self.subTest(call=function.__qualname__, name=name, value=value):
                        try:
                            function(**{**given, name: value})
                        except (TypeError, ValueError, hexact.Error) as error:
                            self.assertTrue(str(error))

    @isolated
    def test_messages_name_the_argument_and_what_it_must_be(self):
        context, mesh, space = self.handles[:3]
        self.assertRaisesRegex(
            TypeError, "context must be a hexact.Context, not str", Mesh.box, "cpu", (2, 2)
        )
        self.assertRaisesRegex(
            TypeError, "context must be a hexact.Context, not int", Basis.lagrange, 2, 3, 4
        )
        self.assertRaisesRegex(TypeError, "mesh must be a hexact.Mesh, not Space", Space, space, 2)
        self.assertRaisesRegex(TypeError, "space must be a hexact.Space, not Mesh", Operator.helmholtz, mesh)
        self.assertRaisesRegex(TypeError, "Mesh.read", Mesh, context, "a.msh")
        self.assertRaisesRegex(TypeError, "Basis.lagrange", Basis, context, 2, 3)
        self.assertRaisesRegex(TypeError, "periodic must be a bool", Mesh.box, context, (3, 3), periodic="y")

    def test_numpy_s_scalars_and_bytes_as_bools_mean_what_they_say(self):
        space = make_space()
        mask = np.tile(space.mark(), (2, 1))
        plain = Operator.helmholtz(space, mass=2, mask=mask, components=2)
        op = Operator.helmholtz(
            space, mass=np.float32(2), mask=(mask * np.uint8(254)).view(bool), components=np.int8(2)
        )
        u = random(140)
        self.assertEqual(op.apply(u, transpose=np.True_).tobytes(), plain.apply(u, transpose=True).tobytes())

    def test_sizes_and_owners_cannot_be_changed(self):
        context, _, space, basis, restriction, op = self.handles
        vector = context.borrow(np.ones(2))
        for handle, name in [
            (space, "nodes"),
            (basis, "dimension"),
            (restriction, "elements"),
            (op, "shape"),
        ]:
            self.assertRaises(AttributeError, setattr, handle, name, 1)
            self.assertRaises(AttributeError, setattr, handle, "context", Context("ref"))
            self.assertRaises(AttributeError, delattr, handle, name)
        self.assertRaises(AttributeError, setattr, vector, "array", None)
        space.label = space.label = "the caller's own"

    def test_a_vector_stays_in_its_context(self):
        op, u = helmholtz(), random(70)
        vector = Context("ref").borrow(u)
        self.assertRaisesRegex(ValueError, "another context", op.apply, vector)
        self.assertEqual(op.context.dot(vector, vector), op.context.dot(u, u))
        self.assertEqual(op.context.compare(2 * u, vector).entries, 70)
        self.assertEqual(op.context.compare(vector, op.context.borrow(u)).entries, 0)

    @isolated
    def test_a_finaliser_may_reach_objects_that_were_finalised_before_it(self):
        outcomes, kept = [], helmholtz()

        class Late:
            def __del__(self):
                outcomes.append((kept @ self.vector).sum())
                for use in self.op.diagonal, self.op.tocsr, lambda: self.restriction.offsets:
                    try:
                        use()
                    except ValueError as error:
                        outcomes.append("finalised" in str(error))

        gc.disable()
        parts = {"op": helmholtz(), "restriction": make_space().restriction}
        parts["vector"] = kept.context.borrow(np.ones(70))
        late = Late()
        vars(late).update(parts, cycle=late)
        del late, parts
        gc.collect()
        self.assertEqual(outcomes, [(kept @ np.ones(70)).sum(), True, True, True])
