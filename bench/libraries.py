"""Sets up a case in hexact or libCEED, through their C interfaces. Nothing is freed: a case is a process."""

import ctypes
import runpy
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_double, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cases import BASES, Case

# The declarations alone, since the package would load an installed library.
API = runpy.run_path(str(Path(__file__).parents[1] / "bindings/python/hexact/_api.py"))


@dataclass
class Work:
    calls: Sequence[Callable[[], object]]  # forward, and transposed for a basis
    synchronize: Callable[[], object]
    amount: int  # unknowns, or bytes for a basis or a copy


def box_offsets(cells: int, degree: int) -> Any:
    """[element][node] of a box whose nodes are numbered x fastest."""
    side = cells * degree + 1

    def grid(count: int, step: int) -> Any:
        line = np.arange(count, dtype=np.int32) * step
        return ((line[:, None, None] * side + line[:, None]) * side + line).ravel()

    return grid(cells, degree)[:, None] + grid(degree + 1, 1)


def random_values(length: int, dtype: Any = np.float64) -> Any:
    return np.random.default_rng(1).random(length, dtype=dtype)


def address(array: Any) -> c_void_p:
    return c_void_p(array.ctypes.data)


def sized(struct: str, **fields: Any) -> tuple[Any, c_size_t]:
    """hexact's options, and their size."""
    options = API[f"hx_{struct}_options"](**fields)
    return byref(options), c_size_t(ctypes.sizeof(options))


class Hexact:
    def __init__(self, library: str) -> None:
        self.c = ctypes.CDLL(library)
        self.c.hx_context_message.restype = self.c.hx_context_description.restype = c_char_p
        self.c.hx_operator_rows.restype = self.c.hx_space_nodes.restype = c_int64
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

    def vector(self, length: int, single: bool = False, random: bool = False) -> c_void_p:
        vector = self.make("vector_create", self.context, single, c_int64(length))
        if random:
            values = random_values(length, np.float32 if single else np.float64)
            self.call("vector_write", vector, address(values))
        return vector

    def lagrange(self, case: Case, dimension: int) -> c_void_p:
        options = sized(
            "lagrange",
            dimension=dimension,
            nodes=case.degree + 1,
            points=case.points,
            quadrature=case.work == "bp5",
        )
        return self.make("basis_lagrange_sized", self.context, *options)

    def space(self, case: Case, path: str) -> c_void_p:
        if case.series == "file":
            mesh = self.make("mesh_read", self.context, path.encode())
        else:
            order = case.degree if case.series in ("curved", "twin") else 1
            options = sized("box", cells=(case.cells,) * 3, order=order, warp=0.5)
            mesh = self.make("mesh_box_sized", self.context, *options)
        options = sized("space", degree=case.degree, points=case.points, quadrature=case.work == "bp5")
        return self.make("space_create_sized", mesh, *options)

    def built_in_operator(self, case: Case, path: str) -> c_void_p:
        options = sized(
            "helmholtz",
            diffusion=case.work != "bp1",
            mass=case.work == "bp1",
            components=case.components,
            precision=case.series == "f32",
        )
        return self.make("operator_helmholtz_sized", self.space(case, path), *options)

    def own_operator(self, case: Case) -> c_void_p:
        offsets = box_offsets(case.cells, case.degree)
        elements, nodes = offsets.shape
        options = sized("restriction", elements=elements, element_nodes=nodes, offsets=address(offsets))
        restriction = self.make("restriction_create_sized", self.context, *options)
        modes = np.array([0] if case.work == "bp1" else [1, 2, 3], np.intc)
        side = API["hx_side"](restriction, self.lagrange(case, 3), 1, len(modes), address(modes))
        factors = self.vector(case.planes * elements * case.points**3)
        self.call("vector_fill", factors, c_double(0.37))
        options = sized("operator", **{"in": side}, factors=factors, symmetric=True)
        return self.make("operator_create_sized", self.context, *options)

    def basis_work(self, case: Case) -> Work:
        dimension, elements, at_nodes, at_points = case.basis_sizes()
        basis, u, v = (
            self.lagrange(case, dimension),
            self.vector(at_nodes, random=True),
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
        u, v = self.vector(length, random=True), self.vector(length)
        return Work([lambda: self.call("vector_copy", u, v)], self.synchronize, 16 * length)

    def work(self, case: Case, path: str) -> Work:
        if case.work == "copy":
            return self.copy_work(int(case.size))
        if case.work in BASES:
            return self.basis_work(case)
        op = self.own_operator(case) if case.series == "own" else self.built_in_operator(case, path)
        length, single = self.c.hx_operator_rows(op), case.series == "f32"
        u, v = self.vector(length, single, random=True), self.vector(length, single)
        return Work([lambda: self.call("operator_apply", op, u, v)], self.synchronize, length)


class Ceed:
    """Its errors abort the process, with their cause."""

    HOST, COPY, NONE, INTERP, GRAD = 0, 0, 0, 1, 2

    def __init__(self, library: str, resource: str) -> None:
        self.c = ctypes.CDLL(library)
        self.ceed = self.make("CeedInit", resource.encode())
        self.synchronize: Callable[[], object] = lambda: None
        if resource.startswith("/gpu/cuda"):
            self.synchronize = self.c.cudaDeviceSynchronize

    def make(self, name: str, *arguments: Any) -> c_void_p:
        made = c_void_p()
        getattr(self.c, name)(*arguments, byref(made))
        return made

    def constant(self, name: str) -> c_void_p:
        return c_void_p.in_dll(self.c, name)

    def vector(self, length: int, random: bool = False) -> c_void_p:
        vector = self.make("CeedVectorCreate", self.ceed, c_int64(length))
        if random:
            values = random_values(length)
            self.c.CeedVectorSetArray(vector, self.HOST, self.COPY, address(values))
        else:
            self.c.CeedVectorSetValue(vector, c_double(0.37))
        return vector

    def lagrange(self, case: Case, dimension: int) -> c_void_p:
        shape = (dimension, 1, case.degree + 1, case.points, case.work == "bp5")
        return self.make("CeedBasisCreateTensorH1Lagrange", self.ceed, *shape)

    def basis_work(self, case: Case) -> Work:
        dimension, elements, at_nodes, at_points = case.basis_sizes()
        basis, u, v = (
            self.lagrange(case, dimension),
            self.vector(at_nodes, random=True),
            self.vector(at_points),
        )
        w, mode = self.vector(at_nodes), self.GRAD if case.work.startswith("grad") else self.INTERP
        calls = [
            lambda: self.c.CeedBasisApply(basis, elements, 0, mode, u, v),
            lambda: self.c.CeedBasisApply(basis, elements, 1, mode, v, w),
        ]
        return Work(calls, self.synchronize, 8 * (at_nodes + at_points))

    def work(self, case: Case) -> Work:
        if case.work in BASES:
            return self.basis_work(case)
        offsets = box_offsets(case.cells, case.degree)
        (elements, nodes), points = offsets.shape, case.points**3
        length, factors = (case.cells * case.degree + 1) ** 3, elements * points * case.planes
        shape = (elements, nodes, 1, 1, c_int64(length), self.HOST, self.COPY, address(offsets))
        restriction = self.make("CeedElemRestrictionCreate", self.ceed, *shape)
        strided = (
            elements,
            points,
            case.planes,
            c_int64(factors),
            byref(self.constant("CEED_STRIDES_BACKEND")),
        )
        by_point = self.make("CeedElemRestrictionCreateStrided", self.ceed, *strided)

        gallery, *fields = (
            (b"MassApply", b"u", b"v") if case.work == "bp1" else (b"Poisson3DApply", b"du", b"dv")
        )
        function = self.make("CeedQFunctionCreateInteriorByName", self.ceed, gallery)
        op, basis = self.make("CeedOperatorCreate", self.ceed, function, None, None), self.lagrange(case, 3)
        for field in fields:
            self.c.CeedOperatorSetField(op, field, restriction, basis, self.constant("CEED_VECTOR_ACTIVE"))
        self.c.CeedOperatorSetField(
            op, b"qdata", by_point, self.constant("CEED_BASIS_NONE"), self.vector(factors)
        )
        u, v, now = (
            self.vector(length, random=True),
            self.vector(length),
            self.constant("CEED_REQUEST_IMMEDIATE"),
        )
        return Work([lambda: self.c.CeedOperatorApply(op, u, v, now)], self.synchronize, length)
