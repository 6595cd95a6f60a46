"""Checkpoints."""

import ctypes as ct
import numbers
import os
from collections.abc import Mapping
from typing import Any

from . import _api
from ._arguments import expect, file_name, filled, mapping, real, text
from ._arrays import Array, borrow, output
from ._solver import Solver
from ._space import Space

Items = Mapping[str, float | Solver | Array]
Arrays = Mapping[str, Array] | None
Spaces = Mapping[str, Space] | None


def item_of(space: Space, name: str, value: Any, place: str, is_read: bool) -> Any:
    content: Any
    if place == "at_nodes" and isinstance(value, Solver):
        place, content = "solver", expect(name, value, Solver)
    elif place == "at_nodes" and isinstance(value, numbers.Real):
        place, content = "scalar", (ct.c_double * 1)(real(name, value))
        if isinstance(value, numbers.Integral) and int(content[0]) != int(value):
            raise ValueError(f"{name} is {value}, which no double holds")
    else:
        content = borrow(space.context, value, name)
        space._check_layout(content, name, place)
        if is_read:
            content = output(space.context, content, content.shape, None, name=name)
    return filled(_api.hx_checkpoint_item, name=text("each name", name), **{place: content}, space=space)


def move(call: str, space: Space, path: Any, spaces: Spaces, **places: Any) -> dict[str, float]:
    """Returns the scalars."""
    context = expect("space", space, Space).context
    own = mapping("spaces", {} if spaces is None else spaces)
    given = [(name, value, place) for place, items in places.items() for name, value in items.items()]
    if unknown := own.keys() - {name for name, _, _ in given}:
        raise ValueError(f"spaces names {unknown.pop()!r}, which is no item")
    items = [
        item_of(expect("each space", own.get(name, space), Space), name, value, place, call.endswith("read"))
        for name, value, place in given
    ]
    listed: Any = (_api.hx_checkpoint_item * len(items))(*items)
    listed.handles = items
    context._call(call, space, file_name(path), len(items), listed)
    return {item.name.decode(): ct.c_double.from_address(item.scalar).value for item in items if item.scalar}


def by_place(items: Items, at_points: Arrays, per_element: Arrays) -> dict[str, dict[str, Any]]:
    return {
        "at_nodes": mapping("items", items),
        "at_points": mapping("at_points", {} if at_points is None else at_points),
        "per_element": mapping("per_element", {} if per_element is None else per_element),
    }


def write_checkpoint(
    space: Space,
    path: str | os.PathLike[str],
    items: Items,
    *,
    at_points: Arrays = None,
    per_element: Arrays = None,
    spaces: Spaces = None,
) -> None:
    """Saves numbers, solvers and arrays at the nodes in one HDF5 file, which it replaces whole or not at all.

    `spaces` names the arrays that are on another space of these elements.
    """
    move("hx_checkpoint_write", space, path, spaces, **by_place(items, at_points, per_element))


def read_checkpoint(
    space: Space,
    path: str | os.PathLike[str],
    items: Items,
    *,
    at_points: Arrays = None,
    per_element: Arrays = None,
    spaces: Spaces = None,
) -> dict[str, Any]:
    """Fills the arrays and the solvers in place, and returns the items with the file's numbers.

    Where an int was given, a whole number comes back as an int.
    """
    places = by_place(items, at_points, per_element)
    found = places["at_nodes"]
    for name, value in move("hx_checkpoint_read", space, path, spaces, **places).items():
        found[name] = (
            int(value) if isinstance(found[name], numbers.Integral) and value.is_integer() else value
        )
    return found
