"""Sets up a case in libCEED, through its C interface. Nothing is freed: a case is a process."""

import ctypes
import os
import shlex
import subprocess
from collections.abc import Callable
from ctypes import byref, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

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

# libCEED's own QFunctions that its library lacks, in its checkout. The gallery's diffusion serves the curl too.
QFUNCTIONS = {
    "SetupGeo": "examples/solids/qfunctions/common.h",
    "ElasJacobian_Linear": "examples/solids/qfunctions/linear.h",
    "ElasFSResidual_NH": "examples/solids/qfunctions/finite-strain-neo-hookean.h",
    "ElasFSJacobian_NH": "examples/solids/qfunctions/finite-strain-neo-hookean.h",
    "Poisson3DApply": "include/ceed/jit-source/gallery/ceed-poisson3dapply.h",
}
FLAGS = "-O3 -march=native -ffp-contract=fast -fopenmp-simd"


def compile_qfunctions(checkout: Path, library: Path) -> None:
    """Exports each one's address for a CPU, and its source's path for a GPU."""
    source = "".join(
        f"void *{name}_function = (void *){name};\nconst char *{name}_source = {name}_loc;\n"
        for name in QFUNCTIONS
    )
    headers = [
        word for path in dict.fromkeys(QFUNCTIONS.values()) for word in ("-include", str(checkout / path))
    ]
    compiler = shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', FLAGS)} -shared -fPIC")
    command = [*compiler, f"-I{checkout / 'include'}", *headers, "-o", str(library), "-x", "c", "-", "-lm"]
    subprocess.run(command, input=source, text=True, check=True)


class Field(NamedTuple):
    size: int
    mode: int
    restriction: c_void_p
    basis: c_void_p
    vector: c_void_p


class Ceed:
    """Its errors abort the process, with their cause."""

    HOST, COPY, TETRAHEDRON = 0, 0, 3 << 16 | 3
    NONE, INTERP, GRAD, CURL, WEIGHT = 0, 1, 2, 8, 16

    def __init__(self, library: str, resource: str, qfunctions: Path) -> None:
        self.c = ctypes.CDLL(library)
        self.qfunctions = qfunctions
        self.ceed = self.make("CeedInit", resource.encode())
        self.active, self.now = self.constant("CEED_VECTOR_ACTIVE"), self.constant("CEED_REQUEST_IMMEDIATE")
        self.synchronize: Callable[[], object] = lambda: None
        if resource.startswith("/gpu/cuda"):
            self.synchronize = self.c.cudaDeviceSynchronize

    def make(self, name: str, *arguments: Any) -> c_void_p:
        made = c_void_p()
        getattr(self.c, name)(*arguments, byref(made))
        return made

    def constant(self, name: str) -> c_void_p:
        return c_void_p.in_dll(self.c, name)

    def vector(self, length: int) -> c_void_p:
        vector = self.make("CeedVectorCreate", self.ceed, c_int64(length))
        self.c.CeedVectorSetValue(vector, c_double(FILLING))
        return vector

    def vector_of(self, values: Any) -> c_void_p:
        vector = self.make("CeedVectorCreate", self.ceed, c_int64(len(values)))
        self.c.CeedVectorSetArray(vector, self.HOST, self.COPY, address(values))
        return vector

    def read(self, vector: c_void_p) -> Any:
        values = np.empty(self.make("CeedVectorGetLength", vector).value or 0)
        array = self.make("CeedVectorGetArrayRead", vector, self.HOST)
        ctypes.memmove(address(values), array, values.nbytes)
        self.c.CeedVectorRestoreArrayRead(vector, byref(array))
        return values

    def lagrange(self, case: Case, dimension: int, components: int = 1) -> c_void_p:
        shape = (dimension, components, case.degree + 1, case.points, case.work == "bp5")
        return self.make("CeedBasisCreateTensorH1Lagrange", self.ceed, *shape)

    def restriction(self, offsets: Any, components: int = 1, tridiagonal: Any = None) -> c_void_p:
        nodes = int(offsets.max()) + 1
        shape = (
            *offsets.shape,
            components,
            nodes,
            c_int64(components * nodes),
            self.HOST,
            self.COPY,
            address(offsets),
        )
        if tridiagonal is None:
            return self.make("CeedElemRestrictionCreate", self.ceed, *shape)
        return self.make("CeedElemRestrictionCreateCurlOriented", self.ceed, *shape, address(tridiagonal))

    def stored(self, case: Case, planes: int, values: Any = None) -> Field:
        """Data at the points: [plane][element][point] if it is given, and else as libCEED likes it."""
        points, length = case.element_points, planes * case.all_points
        strides = (
            byref(self.constant("CEED_STRIDES_BACKEND"))
            if values is None
            else (c_int * 3)(1, case.all_points, points)
        )
        shape = (case.all_points // points, points, planes, c_int64(length), strides)
        restriction = self.make("CeedElemRestrictionCreateStrided", self.ceed, *shape)
        vector = self.vector(length) if values is None else self.vector_of(values)
        return Field(planes, self.NONE, restriction, self.constant("CEED_BASIS_NONE"), vector)

    def operator(self, name: str, inputs: dict[str, Field], outputs: dict[str, Field]) -> c_void_p:
        """Of a QFunction of the checkout, or else of the gallery, which declares its own fields."""
        if name in QFUNCTIONS and (name != "Poisson3DApply" or inputs["du"].mode == self.CURL):
            compiled = ctypes.CDLL(str(self.qfunctions))
            place = (c_void_p.in_dll(compiled, f"{name}_{part}") for part in ("function", "source"))
            function = self.make("CeedQFunctionCreateInterior", self.ceed, 1, *place)
            for add, fields in (
                (self.c.CeedQFunctionAddInput, inputs),
                (self.c.CeedQFunctionAddOutput, outputs),
            ):
                for key, field in fields.items():
                    add(function, key.encode(), field.size, field.mode)
            self.c.CeedQFunctionSetContext(function, self.material())
            self.c.CeedQFunctionSetContextWritable(function, False)
        else:
            function = self.make("CeedQFunctionCreateInteriorByName", self.ceed, name.encode())
        op = self.make("CeedOperatorCreate", self.ceed, function, None, None)
        for key, field in (inputs | outputs).items():
            self.c.CeedOperatorSetField(op, key.encode(), field.restriction, field.basis, field.vector)
        return op

    def material(self) -> c_void_p:
        """Poisson's ratio and Young's modulus."""
        data = np.array([LAMBDA / (2 * (LAMBDA + MU)), MU * (3 * LAMBDA + 2 * MU) / (LAMBDA + MU)])
        context = self.make("CeedQFunctionContextCreate", self.ceed)
        self.c.CeedQFunctionContextSetData(
            context, self.HOST, self.COPY, c_size_t(data.nbytes), address(data)
        )
        return context

    def geometry(self, case: Case, mesh: Mesh, name: str, planes: int) -> Field:
        factors = self.stored(case, planes)
        if mesh.coordinates is not None:
            basis = self.lagrange(case, 3, 3)
            nothing = self.constant("CEED_ELEMRESTRICTION_NONE"), basis, self.constant("CEED_VECTOR_NONE")
            inputs = {
                "dx": Field(9, self.GRAD, self.restriction(mesh.offsets, 3), basis, self.active),
                "weights": Field(1, self.WEIGHT, *nothing),
            }
            op = self.operator(name, inputs, {"qdata": factors._replace(vector=self.active)})
            self.c.CeedOperatorApply(op, self.vector_of(mesh.coordinates), factors.vector, self.now)
        return factors

    def operator_work(self, op: c_void_p, values: Any) -> Work:
        u, v = self.vector_of(values), self.vector(len(values))
        return Work(
            [lambda: self.c.CeedOperatorApply(op, u, v, self.now)], self.synchronize, len(values), answers=[v]
        )

    def basis_work(self, case: Case) -> Work:
        dimension, elements, at_nodes, at_points = case.basis_sizes()
        basis, u, v = (
            self.lagrange(case, dimension),
            self.vector_of(random_values(at_nodes)),
            self.vector(at_points),
        )
        w, mode = self.vector(at_nodes), self.GRAD if case.work.startswith("grad") else self.INTERP
        calls = [
            lambda: self.c.CeedBasisApply(basis, elements, 0, mode, u, v),
            lambda: self.c.CeedBasisApply(basis, elements, 1, mode, v, w),
        ]
        return Work(calls, self.synchronize, 8 * (at_nodes + at_points))

    def dense_work(self, case: Case) -> Work:
        """The apply and the diagonal. Under T, libCEED's diagonal is not the operator's, so it is no answer."""
        t, is_curl = Tetrahedra(case), case.work == "dense-curl"
        shape = (
            self.TETRAHEDRON,
            1,
            t.nodes,
            case.element_points,
            address(t.tables),
            address(t.tables),
            None,
            None,
        )
        basis = self.make("CeedBasisCreateHcurl" if is_curl else "CeedBasisCreateH1", self.ceed, *shape)
        mode = self.CURL if is_curl else self.GRAD
        field = Field(3, mode, self.restriction(t.offsets, 1, t.tridiagonal), basis, self.active)
        op = self.operator(
            "Poisson3DApply", {"du": field, "qdata": self.stored(case, 6, t.factors)}, {"dv": field}
        )
        work, diagonal = self.operator_work(op, random_values(t.length)), self.vector(t.length)
        work.calls = [*work.calls, lambda: self.c.CeedOperatorLinearAssembleDiagonal(op, diagonal, self.now)]
        work.answers = [*work.answers, *([] if is_curl else [diagonal])]
        return work

    def solid_work(self, case: Case, mesh: Mesh) -> Work:
        """The Neo-Hookean residual leaves the displacement's gradient, which its Jacobian reads."""
        length = 3 * (case.cells * case.degree + 1) ** 3
        field = Field(9, self.GRAD, self.restriction(mesh.offsets, 3), self.lagrange(case, 3, 3), self.active)
        inputs, outputs = {"du": field, "qdata": self.geometry(case, mesh, "SetupGeo", 10)}, {"dv": field}
        if case.work == "elasticity":
            return self.operator_work(
                self.operator("ElasJacobian_Linear", inputs, outputs), random_values(length)
            )
        state = {"state": self.stored(case, 9)}
        residual = self.operator_work(
            self.operator("ElasFSResidual_NH", inputs, outputs | state), displacement(case, length)
        )
        if case.work == "neo-residual":
            return residual
        residual.calls[0]()
        return self.operator_work(
            self.operator("ElasFSJacobian_NH", inputs | state, outputs), random_values(length)
        )

    def work_on(self, case: Case, mesh: Mesh) -> Work:
        if case.work in SOLIDS:
            return self.solid_work(case, mesh)
        build, apply, u, v, size, mode = (
            ("Mass3DBuild", "MassApply", "u", "v", 1, self.INTERP)
            if case.work == "bp1"
            else ("Poisson3DBuild", "Poisson3DApply", "du", "dv", 3, self.GRAD)
        )
        field = Field(size, mode, self.restriction(mesh.offsets), self.lagrange(case, 3), self.active)
        op = self.operator(
            apply, {u: field, "qdata": self.geometry(case, mesh, build, case.planes)}, {v: field}
        )
        if case.work != "assemble":
            return self.operator_work(op, random_values((case.cells * case.degree + 1) ** 3))
        entries = mesh.offsets.size * mesh.offsets.shape[1]
        values = self.vector(entries)
        return Work(
            [lambda: self.c.CeedOperatorLinearAssemble(op, values)],
            self.synchronize,
            entries,
            answers=[values],
        )

    def work(self, case: Case) -> Work:
        if case.work in BASES:
            return self.basis_work(case)
        if case.work in DENSE:
            return self.dense_work(case)
        return self.work_on(case, Mesh(box_offsets(case.cells, case.degree)))
