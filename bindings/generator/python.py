"""Writes the ctypes declarations of the Python package."""

from headers import Api, Function, Variable


def type_of(api: Api, v: Variable, *, in_struct: bool = False) -> str:
    if v.base == "char" and v.stars == 1:
        return "ct.c_char_p"
    if v.stars and v.base in api.callbacks:
        return v.base
    if v.stars:
        return f"ct.POINTER({v.base})" if v.base in api.structs and not in_struct else "ct.c_void_p"
    if v.base in api.structs:
        return v.base
    plain = {"void": "None", "size_t": "ct.c_size_t"}
    return plain.get(v.base, "ct.c_int" if v.base in api.enums else f"ct.c_{v.base.removesuffix('_t')}")


def signature(api: Api, f: Function) -> str:
    return ", ".join(type_of(api, v) for v in [f.result, *f.parameters])


def struct(api: Api, name: str) -> list[str]:
    lines = ["", "", f"class {name}(ct.Structure):", "    _fields_ = ("]
    for v in api.structs[name]:
        kind = " * ".join([type_of(api, v, in_struct=True), *reversed(v.extents)])
        lines += [f'        ("{v.name}", {kind}),']
    return [*lines, "    )"]


def declarations(api: Api) -> str:
    lines = [
        '"""The C API. Made from the headers by bindings/generator."""',
        "",
        "# fmt: off",
        "import ctypes as ct",
    ]
    lines += ["from typing import Any", ""]
    lines += [f"{name} = {value}" for name, value in api.constants.items()]
    lines += ["", *(f"{name} = ct.CFUNCTYPE({signature(api, f)})" for name, f in api.callbacks.items())]
    lines += [line for name in api.structs for line in struct(api, name)]
    lines += ["", "", "# The result, then the parameters.", "SIGNATURES: dict[str, tuple[Any, ...]] = {"]
    lines += [
        f'    "{name}": ({signature(api, f)},),' for name, f in api.functions.items() if not f.forwarded
    ]
    lines += ["}", "", "# The arguments that NAME_sized takes each with its size after it.", "SIZED = {"]
    for name, f in api.functions.items():
        places = [n for n, p in enumerate(f.parameters) if f"sizeof *{p.name}" in f.forwarded]
        lines += [f'    "{name}": {places},'] if places else []
    return "\n".join([*lines, "}", ""])
