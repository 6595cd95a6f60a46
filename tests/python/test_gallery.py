"""The forms of examples/forms against known solutions, on ref and on curved meshes."""

import math
import unittest
from pathlib import Path

import numpy as np
from hexact import Context, Form, Mesh, Space

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
REF = Context("ref")


def text_of(name, more=""):
    return (EXAMPLES / "forms" / f"{name}.form").read_text() + more


def warped(cells, dimension=2):
    return Mesh.box(REF, (cells,) * dimension, order=2, warp=0.5)


def with_error(name, space, exact, more="", **options):
    """The form, with the squared L2 distance of u from `exact` as a result."""
    unknown = "T" if name == "heat" else "u"
    lines = f"exact = {exact}\n miss = {unknown} - exact\n integral error: inner(miss, miss)\n {more}"
    return Form(space, text_of(name, lines), **options)


def error_of(form):
    return math.sqrt(form.evaluate("error", form.solve(rtol=1e-12).u))


def quarter_ring(cells):
    """The space of degree 2 on 1 <= r <= 2, with the groups of heat.form."""
    flat = Space(Mesh.box(REF, (cells, cells)), 2)
    r, turn = flat.restriction.gather(flat.geometry())
    ring = Space.from_arrays(
        flat.restriction, flat.basis, (1 + r) * [np.cos(np.pi / 2 * turn), np.sin(np.pi / 2 * turn)], order=2
    )
    elements = np.arange(cells * cells).reshape(cells, cells)
    ring.add_group("steel", elements[:, : cells // 2].ravel())
    ring.add_group("wool", elements[:, cells // 2 :].ravel())
    ring.add_group("bore", elements[:, 0], [0] * cells)
    ring.add_group("skin", elements[:, -1], [1] * cells)
    return ring


# A stretch s(x) along x has the stress mu (s - 1 / s) + lambda log(s) / s. The source is minus its slope.
STRETCH = """
s = 1 + 0.2 * cos(2 * x)
residual: (mu * (1 + 1 / s^2) + lambda * (1 - log(s)) / s^2) * (-0.4 * sin(2 * x)) * v[0]
fix u on boundary: exact
"""


class Rates(unittest.TestCase):
    def assert_rate(self, error, rate, cells=(6, 12)):
        coarse, fine = map(error, cells)
        self.assertAlmostEqual(math.log(coarse / fine) / math.log(cells[1] / cells[0]), rate, delta=0.3)

    def test_heat(self):
        # The flux falls as 1 / r.
        exact = """air + flux * (1 / (2 * transfer) + log(2 / max(norm(position), 1.5)) / k_wool
                                 + log(1.5 / min(norm(position), 1.5)) / k_steel)"""
        self.assert_rate(lambda cells: error_of(with_error("heat", quarter_ring(cells), exact)), 3)

    def test_heat_on_its_own_mesh(self):
        form = Form(Space(Mesh.read(REF, EXAMPLES / "meshes/lagged_pipe.msh"), 3), text_of("heat"))
        u = form.solve().u
        self.assertAlmostEqual(form.evaluate("loss", u), 100 * math.pi / 2, delta=1e-2)
        self.assertAlmostEqual(u.max(), 24 + 200 * math.log(2.5 / 1.5) + 2 * math.log(1.5), delta=0.05)

    def test_convection_diffusion(self):
        exact = "expm1(speed * x) / expm1(speed)"
        for degree in 1, 3:
            self.assert_rate(
                lambda n, p=degree: error_of(with_error("convection_diffusion", Space(warped(n), p), exact)),
                degree + 1,
            )

    def test_bratu(self):
        liouville, fix = "log(2 / (lambda * (1 + (x^2 + y^2) / 4)^2))", "fix u on boundary: exact"
        self.assert_rate(lambda n: error_of(with_error("bratu", Space(warped(n), 2), liouville, fix)), 3)

    def test_elasticity(self):
        # The gradient of a harmonic function needs no load, and a parabola bears the weight.
        exact = "[exp(x) * sin(y), exp(x) * cos(y) + weight * y^2 / (2 * (lambda + 2 * mu))]"
        fix = "fix u on boundary: exact"
        self.assert_rate(lambda n: error_of(with_error("elasticity", Space(warped(n), 2), exact, fix)), 3)

    def test_neo_hookean(self):
        def error(cells, dimension=2, degree=2):
            space = Space(warped(cells, dimension), degree)
            return error_of(with_error("neo_hookean", space, "0.1 * sin(2 * x) * I[0]", STRETCH))

        self.assert_rate(error, 3)
        self.assert_rate(lambda cells: error(cells, 3, 1), 2, (3, 5))

    def test_plasticity(self):
        def error(cells):
            # What remains of a shear stress of 2 - x, which is past yield everywhere.
            exact = "[0, (3 * (2 * x - x^2 / 2) - sqrt(3) * yield * x) / hardening]"
            form = with_error("plasticity", Space(warped(cells), 2), exact)
            history = {item.name: np.zeros(item.shape) for item in form.items if item.kind == "point_field"}
            u = form.start()
            for load in 1, 0:
                for name, values in history.items():
                    form.bind(name, values)
                form.set("load", load)
                form.solve(u, rtol=1e-10)
                history = {name: form.evaluate(name, u) for name in history}
            return math.sqrt(form.evaluate("error", u))

        self.assert_rate(error, 3, (4, 8))

    def test_stokes(self):
        errors = {}
        for cells in 4, 8:
            mesh, more = warped(cells), "integral pressure_error: (p - 8 * viscosity * (1 - x))^2"
            low = Space(mesh, 1, points=4)
            form = with_error(
                "stokes", Space(mesh, 2), "[4 * y * (1 - y), 0]", more, spaces={"p": low, "q": low}
            )
            u = form.solve(rtol=1e-10).u
            errors[cells] = [math.sqrt(form.evaluate(name, u)) for name in ("error", "pressure_error")]
        self.assert_rate(lambda cells: errors[cells][0], 3, (4, 8))
        self.assert_rate(lambda cells: errors[cells][1], 2, (4, 8))


class Newton(unittest.TestCase):
    def test_it_converges_quadratically(self):
        for name, param, value in ("bratu", "lambda", 6.5), ("neo_hookean", "pull", 0.6):
            with self.subTest(name):
                form, norms = Form(Space(warped(4), 2), text_of(name)), []
                form.set(param, value)
                form.solve(rtol=1e-13, monitor=lambda _, residual, norms=norms: norms.append(residual))
                a, b, c = [norm for norm in norms if norm > 1e-11][-3:]
                self.assertGreater(math.log(c / b) / math.log(b / a), 1.8, norms)
