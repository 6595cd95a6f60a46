"""Sets up a case in hexact, through its C interface. Little is freed: a case is a process."""

import ctypes
import runpy
import time
from ctypes import byref, c_char_p, c_double, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from cases import BASES, DENSE, SOLIDS, Case
from problems import (
    FILLING,
    LAMBDA,
    MU,
    Mesh,
    Tetrahedra,
    Work,
    address,
    box_offsets,
    displacement,
    random_values,
)

# The declarations alone, since the package would load an installed library.
API = runpy.run_path(str(Path(__file__).parents[1] / "bindings/python/hexact/_api.py"))

DIFFUSION = "unknown u\n test v\n residual: dot(grad(u), grad(v))"
SOLID = f"unknown u[3]\n test v[3]\n param mu = {MU}\n param lambda = {LAMBDA}\n"

# The law of libCEED's linear example, whose shear stress is mu e, where Hooke's is 2 mu e. Both cost the same.
LINEAR = f"""{SOLID}
e = sym(grad(u))
def direct(strain) = 2 * mu * strain + lambda * div(u)
stress = [[direct(e[0][0]), mu * e[0][1], mu * e[0][2]],
          [mu * e[1][0], direct(e[1][1]), mu * e[1][2]],
          [mu * e[2][0], mu * e[2][1], direct(e[2][2])]]
residual: inner(stress, grad(v))
"""

NEO_HOOKEAN = f"""{SOLID}
F = I + grad(u)
H = transpose(inv(F))
P = mu * (F - H) + lambda * log(det(F)) * H
residual: inner(P, grad(v))
"""


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    MAPPED, IN_USE = 4, 7
    _fields_ = (("counts", c_size_t * 10),)


def sized(struct: str, **fields: Any) -> tuple[Any, c_size_t]:
    """hexact's options, and their size."""
    options = API[f"hx_{struct}_options"](**fields)
    return byref(options), c_size_t(ctypes.sizeof(options))


class Hexact:
    def __init__(self, library: str) -> None:
        self.c = ctypes.CDLL(library)
        self.c.hx_context_message.restype = self.c.hx_context_backend.restype = c_char_p
        for name in ("operator_rows", "space_nodes", "vector_length"):
            getattr(self.c, "hx_" + name).restype = c_int64
        self.c.hx_space_restriction.restype = self.c.hx_restriction_offsets.restype = c_void_p
        self.context = c_void_p()
        self.call("context_create", None, byref(self.context))

    def call(self, name: str, *arguments: Any) -> None:
        if getattr(self.c, "hx_" + name)(*arguments):
            raise RuntimeError(self.c.hx_context_message(self.context).decode())

    def make(self, name: str, *arguments: Any) -> c_void_p:
        made = c_void_p()
        self.call(name, *arguments, byref(made))
        return made

    def synchronize(self) -> None:
        self.call("context_synchronize", self.context)

    def vector(self, length: int, single: bool = False) -> c_void_p:
        return self.make("vector_create", self.context, single, c_int64(length))

    def vector_of(self, values: Any) -> c_void_p:
        vector = self.vector(len(values), values.dtype == np.float32)
        self.call("vector_write", vector, address(values))
        return vector

    def read(self, vector: c_void_p) -> Any:
        values = np.empty(self.c.hx_vector_length(vector))
        self.call("vector_read", vector, address(values))
        return values

    def bytes_in_use(self) -> int:
        """On the device under CUDA, and else in this process's heap."""
        self.synchronize()
        if self.c.hx_context_backend(self.context) != b"cuda":
            libc = ctypes.CDLL(None)
            libc.mallinfo2.restype = Heap
            heap = libc.mallinfo2().counts
            return int(heap[Heap.MAPPED] + heap[Heap.IN_USE])
        driver, primary, free, total = ctypes.CDLL("libcuda.so.1"), c_void_p(), c_size_t(), c_size_t()
        if (
            driver.cuDevicePrimaryCtxRetain(byref(primary), 0)
            or driver.cuCtxSetCurrent(primary)
            or driver.cuMemGetInfo_v2(byref(free), byref(total))
        ):
            raise RuntimeError("the CUDA driver does not say how much memory is free")
        return total.value - free.value

    def lagrange(self, case: Case, dimension: int) -> c_void_p:
        options = sized(
            "lagrange",
            dimension=dimension,
            nodes=case.degree + 1,
            points=case.points,
            quadrature=case.work == "bp5",
        )
        return self.make("basis_lagrange_sized", self.context, *options)

    def space(self, case: Case, path: str = "") -> c_void_p:
        if case.series == "file":
            mesh = self.make("mesh_read", self.context, path.encode())
        else:
            order = case.degree if case.series in ("curved", "curved form", "twin") else 1
            options = sized("box", cells=(case.cells,) * 3, order=order, warp=0.5)
            mesh = self.make("mesh_box_sized", self.context, *options)
        options = sized("space", degree=case.degree, points=case.points, quadrature=case.work == "bp5")
        return self.make("space_create_sized", mesh, *options)

    def mesh_of(self, case: Case, space: c_void_p) -> Mesh:
        offsets = np.empty((case.cells**3, (case.degree + 1) ** 3), np.int32)
        restriction = c_void_p(self.c.hx_space_restriction(space))
        ctypes.memmove(address(offsets), self.c.hx_restriction_offsets(restriction), offsets.nbytes)
        coordinates = self.vector(3 * self.c.hx_space_nodes(space))
        self.call("space_geometry", space, API["HX_NODE_COORDINATES"], coordinates)
        return Mesh(offsets, self.read(coordinates))

    def form(self, space: c_void_p, text: str) -> c_void_p:
        return self.make("form_create_sized", space, text.encode(), *sized("form"))

    def built_in_operator(self, case: Case, space: c_void_p) -> c_void_p:
        options = sized(
            "helmholtz",
            diffusion=case.work != "bp1",
            mass=case.work == "bp1",
            components=case.components,
            precision=case.series == "f32",
        )
        return self.make("operator_helmholtz_sized", space, *options)

    def restriction(self, offsets: Any, tridiagonal: Any = None) -> c_void_p:
        elements, nodes = offsets.shape
        arrays = {"offsets": address(offsets), "tridiagonal": address(tridiagonal)}
        options = sized("restriction", elements=elements, element_nodes=nodes, **arrays)
        return self.make("restriction_create_sized", self.context, *options)

    def stored_operator(self, case: Case, side: Any, values: Any = None, **layout: Any) -> c_void_p:
        if values is None:
            factors = self.vector(case.planes * case.all_points)
            self.call("vector_fill", factors, c_double(FILLING))
        else:
            factors = self.vector_of(values)
        op = self.make(
            "operator_create_sized",
            self.context,
            *sized("operator", **{"in": side}, factors=factors, **layout),
        )
        self.c.hx_release(factors)
        return op

    def own_operator(self, case: Case) -> c_void_p:
        restriction = self.restriction(box_offsets(case.cells, case.degree))
        modes = np.array([0] if case.work == "bp1" else [1, 2, 3], np.intc)
        side = API["hx_side"](
            restriction, self.lagrange(case, 3), case.components, len(modes), address(modes)
        )
        return self.stored_operator(case, side, symmetric=True)

    def operator_work(self, op: c_void_p, single: bool = False) -> Work:
        length = self.c.hx_operator_rows(op)
        u, v = (
            self.vector_of(random_values(length, np.float32 if single else np.float64)),
            self.vector(length, single),
        )
        return Work([lambda: self.call("operator_apply", op, u, v)], self.synchronize, length, answers=[v])

    def with_diagonal(self, op: c_void_p) -> Work:
        work = self.operator_work(op)
        diagonal = self.vector(work.amount)
        work.calls = [*work.calls, lambda: self.call("operator_diagonal", op, diagonal)]
        work.answers = [*work.answers, diagonal]
        return work

    def dense_work(self, case: Case) -> Work:
        """The apply and the diagonal."""
        t = Tetrahedra(case)
        tables = API["hx_dense_tables"](3, case.element_points, t.nodes, address(t.tables))
        basis = self.make("basis_dense_sized", self.context, byref(tables), c_size_t(ctypes.sizeof(tables)))
        side = API["hx_side"](self.restriction(t.offsets, t.tridiagonal), basis)
        return self.with_diagonal(self.stored_operator(case, side, t.factors, planes=address(t.PLANES)))

    def solid_work(self, case: Case, space: c_void_p) -> Work:
        """The Neo-Hookean Jacobian also has its diagonal, a new state, and the memory of one more."""
        form, length = (
            self.form(space, LINEAR if case.work == "elasticity" else NEO_HOOKEAN),
            3 * self.c.hx_space_nodes(space),
        )
        state = self.vector_of(displacement(case, length))
        if case.work == "neo-residual":
            r = self.vector(length)
            return Work(
                [lambda: self.call("form_residual", form, state, r)], self.synchronize, length, answers=[r]
            )
        jacobian = self.make("form_linearize", form, state)
        if case.work == "elasticity":
            return self.operator_work(jacobian)

        def bytes_a_point() -> float:
            before = self.bytes_in_use()
            self.make("form_linearize", form, state)
            return (self.bytes_in_use() - before) / case.all_points

        work = self.with_diagonal(jacobian)
        work.calls = [*work.calls, lambda: self.call("operator_set_state", jacobian, state)]
        work.figures = {"bytes a point": bytes_a_point}
        return work

    def start_work(self, case: Case, space: c_void_p) -> Work:
        length = 3 * self.c.hx_space_nodes(space)
        u, v = self.vector_of(displacement(case, length)), self.vector(length)

        def seconds() -> float:
            start = time.perf_counter()
            self.call("operator_apply", self.make("form_linearize", self.form(space, NEO_HOOKEAN), u), u, v)
            self.synchronize()
            return time.perf_counter() - start

        return Work([], self.synchronize, length, {"seconds": seconds})

    def assembly_work(self, case: Case, op: c_void_p) -> Work:
        entries = case.cells**3 * (case.degree + 1) ** 6
        values, elements = self.vector(entries), (c_int64(0), c_int64(case.cells**3))
        return Work(
            [lambda: self.call("coo_values", op, *elements, values)],
            self.synchronize,
            entries,
            answers=[values],
        )

    def basis_work(self, case: Case) -> Work:
        dimension, elements, at_nodes, at_points = case.basis_sizes()
        basis, u, v = (
            self.lagrange(case, dimension),
            self.vector_of(random_values(at_nodes)),
            self.vector(at_points),
        )
        name = "basis_gradient_sized" if case.work.startswith("grad") else "basis_interpolate_sized"
        forth, back = (
            sized("basis_apply", elements=elements, action=action)
            for action in (API["HX_APPLY"], API["HX_TRANSPOSE"])
        )
        w = self.vector(at_nodes)
        calls = [lambda: self.call(name, basis, *forth, u, v), lambda: self.call(name, basis, *back, v, w)]
        return Work(calls, self.synchronize, 8 * (at_nodes + at_points))

    def copy_work(self, length: int) -> Work:
        u, v = self.vector_of(random_values(length)), self.vector(length)
        return Work([lambda: self.call("vector_copy", u, v)], self.synchronize, 16 * length)

    def work_on(self, case: Case, space: c_void_p) -> Work:
        if case.study == "start":
            return self.start_work(case, space)
        if case.work in SOLIDS:
            return self.solid_work(case, space)
        if case.series.endswith("form"):
            zero = self.vector(self.c.hx_space_nodes(space))
            return self.operator_work(self.make("form_linearize", self.form(space, DIFFUSION), zero))
        op = self.built_in_operator(case, space)
        return (
            self.assembly_work(case, op)
            if case.work == "assemble"
            else self.operator_work(op, case.series == "f32")
        )

    def work(self, case: Case, path: str = "") -> Work:
        if case.work == "copy":
            return self.copy_work(int(case.size))
        if case.work in BASES:
            return self.basis_work(case)
        if case.work in DENSE:
            return self.dense_work(case)
        if case.series == "own":
            return self.operator_work(self.own_operator(case))
        return self.work_on(case, self.space(case, path))
