"""Forms, and their Jacobians."""

import ctypes as ct
import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _api, _arguments
from ._arguments import Shape, Tables, enumerator, expect, filled, mapping, pointers, precision_of, texts
from ._arrays import Array, Vector, borrow, output
from ._context import Context
from ._handle import Handle, fixed
from ._library import lib
from ._monitor import Listener, Monitor, as_callback, monitored
from ._operator import Operator
from ._solution import Method, Preconditioner, Root, conclude, root_of
from ._space import Space

# In the order of hx_form_kind.
KINDS = (
    "unknown",
    "test",
    "param",
    "nodal_field",
    "point_field",
    "element_field",
    "global_result",
    "nodal_result",
    "point_result",
)


class Item(NamedTuple):
    """Something that a form's text declares."""

    name: str
    kind: str
    shape: Shape  # of its array: its own extents, and then the nodes, or the elements and any points
    start: int  # of an unknown in u, or of a test in the residual


def item_of(given: Any, space: Space) -> Item:
    kind, extents = KINDS[given.kind], tuple(given.extents)[: given.rank]
    places: Shape = (given.length // math.prod(extents),)
    if kind in ("param", "global_result"):
        places = ()
    elif kind.startswith("point"):
        places = space._points
    return Item(given.name.decode(), kind, (*extents, *places), given.start)


def joint_shape(items: list[Item]) -> Shape:
    """Of the vector that holds these end to end: [component, node], or one row if their spaces differ."""
    size, nodes = sum(math.prod(item.shape) for item in items), {item.shape[-1] for item in items}
    row = nodes.pop() if len(nodes) == 1 else size
    return size // row if row else 1, row


class Form(Handle):
    """Physics as a short text. `spaces` puts names on other spaces of the same elements and points."""

    context: Context = fixed()
    dtype: Any = fixed()
    items: tuple[Item, ...] = fixed()
    size: int = fixed()  # of u

    def __init__(
        self,
        space: Space,
        text: str,
        *,
        spaces: Mapping[str, Space] | None = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self.context, self.dtype = expect("space", space, Space).context, np.dtype(dtype)
        spaces = mapping("spaces", {} if spaces is None else spaces)
        options = filled(
            _api.hx_form_options,
            precision=precision_of(dtype),
            count=len(spaces),
            names=texts("each name", spaces),
            spaces=pointers([expect("each space", other, Space) for other in spaces.values()]),
        )
        self._bound: dict[str, list[Vector]] = {}
        self._create(self.context, "hx_form_create", space, _arguments.text("text", text), options)
        items, given = [], _api.hx_form_item()
        for index in range(lib.hx_form_items(self)):
            self.context._call("hx_form_get_item", self, index, given)
            items.append(item_of(given, space))
        self.items = tuple(items)
        unknowns, tests = ([item for item in items if item.kind == kind] for kind in ("unknown", "test"))
        self._shapes = joint_shape(unknowns), joint_shape(tests or unknowns)
        self._global_shape = [
            sum(
                math.prod(item.shape[:-1]) * spaces.get(item.name, space).restriction.share.all_nodes
                for item in side
            )
            for side in (tests or unknowns, unknowns)
        ]
        self.size = math.prod(self._shapes[0])

    @property
    def handles(self) -> list[Vector]:
        """The bound fields. A call reads them, so it follows their streams too."""
        return [kept[-1] for kept in list(self._bound.values()) if kept]

    def _item(self, name: str, what: str, *kinds: str) -> Item:
        _arguments.text("name", name)
        known = {item.name: item for item in self.items if item.kind.endswith(kinds)}
        if name not in known:
            raise ValueError(f"the form has no {what} {name!r}; it has {', '.join(known) or 'none'}")
        return known[name]

    def _state(self, u: Array | None) -> Vector | None:
        return None if u is None else borrow(self.context, u, "u", self._shapes[0], self.dtype)

    def set(self, name: str, value: ArrayLike) -> None:
        """Changes a param, with no new compile."""
        shape, table = self._item(name, "param", "param").shape, Tables()
        self.context._call(
            "hx_form_set", self, name.encode(), math.prod(shape), table(value, name, float, shape)
        )

    def get(self, name: str) -> Any:
        """A param, as a number or an array."""
        values = np.empty(self._item(name, "param", "param").shape)
        self.context._call("hx_form_get", self, name.encode(), values.size, values.ctypes.data)
        return values[()]

    def bind(self, name: str, values: Array) -> None:
        """Gives a field its array, which is not copied: the form keeps it, and reads it at each call."""
        given = borrow(self.context, values, name, self._item(name, "field", "field").shape, self.dtype)
        with self.context._guard.lock:
            # Both arrays are kept until the call is known to have succeeded, since a Ctrl-C may follow it.
            self._bound.setdefault(name, []).append(given)
            self.context._call("hx_form_bind", self, name.encode(), given)
            self._bound[name] = [given]

    def start(self, out: Array | None = None) -> Array:
        """A u that holds the `start` values, or 0."""
        result = output(self.context, out, (self.size,) if out is None else self._shapes[0], self.dtype)
        self.context._call("hx_form_start", self, result)
        return result.array

    def fix(self, u: Array) -> None:
        """Sets the fixed entries of u to their values, and leaves the rest."""
        self.context._call(
            "hx_form_fix", self, output(self.context, u, self._shapes[0], self.dtype, name="u")
        )

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Which entries of u are fixed. A copy."""
        mask = np.zeros(self.size, bool)
        if own := lib.hx_form_mask(expect("the form", self, Form)):
            ct.memmove(mask.ctypes.data, own, mask.nbytes)
        return mask

    def part(self, vector: Array, name: str) -> Array:
        """A view of one unknown in u, or of one test in a residual."""
        item = self._item(name, "unknown or test", "unknown", "test")
        whole = borrow(self.context, vector, "vector", self._shapes[item.kind == "test"]).array
        return whole.reshape(-1)[item.start : item.start + math.prod(item.shape)].reshape(item.shape)

    def residual(self, u: Array | None = None, out: Array | None = None) -> Array:
        given, shape = self._state(u), self._shapes[1]
        flat = out is None and (given is None or len(given.shape) == 1)
        result = output(self.context, out, (math.prod(shape),) if flat else shape, self.dtype, given)
        self.context._call("hx_form_residual", self, given, result)
        return result.array

    def evaluate(self, name: str, u: Array | None = None, out: Array | None = None) -> Array:
        """A result. A global one comes to the host, as a number or an array, unless there is an `out`."""
        item, given = self._item(name, "result", "result"), self._state(u)
        to_host = out is None and item.kind == "global_result"
        result = output(self.context, out, item.shape, self.dtype, None if to_host else given)
        self.context._call("hx_form_evaluate", self, name.encode(), given, result)
        return result.array[()] if to_host else result.array

    def check_finite(self, u: Array | None = None, name: str | None = None) -> None:
        """Raises an Error with the statement and element of a NaN or Inf in a result, or the residual or Jacobian."""
        result = None if name is None else _arguments.text("name", name)
        self.context._call("hx_form_check_finite", self, result, self._state(u))

    def linearize(self, u: Array) -> "Jacobian":
        return Jacobian(self, u)

    def solve(
        self,
        u: Array | None = None,
        *,
        method: Method = "cg_or_gmres",
        preconditioner: Preconditioner | None = None,
        rtol: float = 0,
        atol: float = 0,
        max_steps: int = 0,
        max_iterations: int = 100000,
        restart: int = 0,
        monitor: Monitor | None = None,
    ) -> Root:
        """Newton's method. u holds the first guess, by default that of `start`, and is overwritten.

        The default preconditioner is multigrid where it pays, and otherwise Jacobi.
        """
        named = (
            None if preconditioner is None else enumerator("preconditioner", preconditioner, Preconditioner)
        )
        unknown = output(
            self.context, self.start() if u is None else u, self._shapes[0], self.dtype, name="u"
        )
        options = filled(
            _api.hx_newton_options,
            method=enumerator("method", method, Method),
            preconditioner=named or 0,
            unpreconditioned=named == _api.HX_PRECONDITIONER_NONE,
            rtol=rtol,
            atol=atol,
            max_steps=max_steps,
            max_iterations=max_iterations,
            restart=restart,
        )
        result = _api.hx_newton_result()

        def run(of_steps: Listener | None, of_iterations: Listener | None) -> tuple[int, str]:
            options.monitor, options.linear_monitor = as_callback(of_steps), as_callback(of_iterations)
            return self.context._attempt("hx_form_solve", [self, options, unknown, result])

        guard = self.context._guard  # the listener of the iterations only looks for signals
        status, message = monitored(guard, monitor, lambda steps: monitored(guard, None, partial(run, steps)))
        return conclude(status, message, root_of(unknown.array, result))


class Jacobian(Operator):
    """A form's derivative at u, with the params and fields as they were then. Its mask is the fixed entries."""

    form: Form = fixed()

    def __init__(self, form: Form, u: Array) -> None:
        self.form = expect("form", form, Form)
        self._create(form.context, "hx_form_linearize", form, form._state(u))
        self._describe(form.context, form.dtype, form._shapes)
        self._across(*form._global_shape)

    def set_state(self, u: Array) -> None:
        """Moves it to a new u, and to the form's present params and fields."""
        reference: Any = ct.c_void_p(expect("the Jacobian", self, Jacobian)._as_parameter_.value)
        reference.handles = self.form.handles
        self.context._call("hx_operator_set_state", reference, self.form._state(u))
