"""Reads the public headers, which keep to a small subset of C."""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Variable:
    """A field, a parameter or a result."""

    name: str
    base: str
    const: bool
    stars: int
    extents: list[str]  # "" for one that is not given


@dataclass
class Function:
    result: Variable  # under the function's name
    parameters: list[Variable]
    # An inline wrapper passes these to NAME_sized: its own parameters, and "sizeof *parameter".
    forwarded: list[str] = field(default_factory=list)


@dataclass
class Api:
    constants: dict[str, str] = field(default_factory=dict)  # macros and enumerators, as literals
    enums: set[str] = field(default_factory=set)
    handles: set[str] = field(default_factory=set)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    callbacks: dict[str, Function] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)

    def public(self) -> dict[str, Function]:
        return {name: function for name, function in self.functions.items() if not name.endswith("_sized")}


def in_order() -> list[Path]:
    """Those of hexact.h, each after what it includes."""
    found: list[Path] = []

    def visit(path: Path) -> None:
        for name in re.findall(r'#include "(.+)"', path.read_text()):
            visit(path.parent / name)
        if path not in found:
            found.append(path)

    visit(ROOT / "include/hexact.h")
    return found[:-1]


def variables(declaration: str) -> list[Variable]:
    """Of "const int *a, b[3]"."""
    words = declaration.replace("*", " * ").split()
    base = next(word for word in words if word != "const")
    found = []
    for part in " ".join(words[words.index(base) + 1 :]).split(","):
        name = re.findall(r"\w+", part.split("[")[0])[-1]
        found.append(
            Variable(name, base, words[0] == "const", part.count("*"), re.findall(r"\[(\w*)\]", part))
        )
    return found


def function(head: str, parameters: str) -> Function:
    listed = [] if parameters == "void" else parameters.split(",")
    return Function(variables(head)[0], [variables(parameter)[0] for parameter in listed])


def read(paths: list[Path]) -> Api:
    api = Api()
    text = "".join(path.read_text() for path in paths)
    text = re.sub(r"//.*", "", text)
    api.constants.update(re.findall(r'(?m)^#define (HX_\w+) (\d+|".*")', text))
    text = re.sub(r"(?m)^#.*", "", text)
    text = re.sub(r"(hx_vector \*\w+) /\* \[.*?\*/", r"\1", text)  # one vector, whose entries have the shape
    text = " ".join(re.sub(r"/\* \[.*?\*/", "[]", text).split())  # a shape marks a pointer as an array
    for body, name in re.findall(r"typedef enum \{(.*?)\} (\w+);", text):
        api.enums.add(name)
        if re.search(r",[^,]*=|= [^0]", body):
            raise ValueError(f"{name} does not count from 0")
        api.constants.update((word, str(value)) for value, word in enumerate(re.findall(r"HX_\w+", body)))
    api.handles.update(re.findall(r"typedef struct (\w+) \1;", text))
    for body, name in re.findall(r"typedef struct (?:\w+ )?\{(.*?)\} (\w+);", text):
        api.structs[name] = [one for line in body.split(";")[:-1] for one in variables(line)]
    for head, parameters in re.findall(r"typedef (\w+ \w+)\((.*?)\);", text):
        api.callbacks[head.split()[1]] = function(head, parameters)
    pattern = r"(?:HX_API|static inline) ([\w *]+)\((.*?)\)(?:;| \{ return \w+\((.*?)\); \})"
    for head, parameters, forwarded in re.findall(pattern, text):
        found = function(head, parameters)
        found.forwarded = forwarded.split(", ") if forwarded else []
        api.functions[found.result.name] = found
    return api
