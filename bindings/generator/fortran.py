"""Writes the Fortran modules."""

import textwrap
from dataclasses import replace

from headers import Api, Function, Variable

KINDS = {
    "bool": "logical(c_bool)",
    "double": "real(c_double)",
    "int": "integer(c_int)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "MPI_Fint": "integer(c_int)",
}
ZEROS = {"logical": ".false.", "type(c_ptr)": "c_null_ptr", "type(c_funptr)": "c_null_funptr"}

# The arrays that may be left out, for NULL.
OPTIONAL = {"hx_space_add_group": ["sides"]}

HELPERS = """
! A C copy of a string, without its trailing blanks; or NULL if it is absent.
type(c_ptr) function to_c(text, copy)
  character(*), intent(in), optional :: text
  character(kind=c_char), allocatable, target, intent(out) :: copy(:)
  to_c = c_null_ptr
  if (.not. present(text)) return
  copy = transfer(trim(text)//c_null_char, [c_null_char])
  to_c = c_loc(copy)
end function
"""

FROM_C = """
! A copy of a C string, or "" for NULL.
function from_c(address) result(text)
  type(c_ptr), intent(in) :: address
  character(:), allocatable :: text
  character(kind=c_char), pointer :: letters(:)
  integer :: length
  text = ""
  if (.not. c_associated(address)) return
  call c_f_pointer(address, letters, [huge(0)])
  length = 0
  do while (letters(length + 1) /= c_null_char)
    length = length + 1
  end do
  text = transfer(letters(:length), repeat(" ", length))
end function
"""


def indented(lines: list[str]) -> list[str]:
    return ["  " + line if line else "" for line in lines]


def is_string(variable: Variable) -> bool:
    return variable.base == "char"


def type_of(api: Api, v: Variable, *, pointee: bool = False) -> str:
    if v.stars and not pointee:
        return "type(c_funptr)" if v.base in api.callbacks else "type(c_ptr)"
    return "integer(c_int)" if v.base in api.enums else KINDS.get(v.base, f"type({v.base})")


def component(api: Api, v: Variable) -> str:
    kind = type_of(api, v)
    shape = f"({', '.join(reversed(v.extents))})" if v.extents else ""
    zero = f"{v.base}()" if v.base in api.structs and not v.stars else "0"
    return f"{kind} :: {v.name}{shape} = {ZEROS.get(kind, ZEROS.get(kind.split('(')[0], zero))}"


def dummy(api: Api, v: Variable) -> str:
    if v.base in api.handles and (v.stars == 2 or v.extents):
        return (
            f"type(c_ptr), intent({'in' if v.extents else 'inout'}) :: {v.name}{'(*)' if v.extents else ''}"
        )
    if v.stars and v.base not in (*api.handles, "void", "char"):
        intent = "in" if v.const else "inout"
        return f"{type_of(api, v, pointee=True)}, intent({intent}) :: {v.name}{'(*)' if v.extents else ''}"
    return f"{type_of(api, v)}, value :: {v.name}"


def interface(api: Api, f: Function, name: str, binding: str) -> list[str]:
    returns = f.result.base != "void" or f.result.stars
    kind = "function" if returns else "subroutine"
    result = [f"{type_of(api, f.result)} :: {name}"] if returns else []
    return [
        f"{kind} {name}({', '.join(p.name for p in f.parameters)}) {binding}",
        *indented(["import", *(dummy(api, p) for p in f.parameters), *result]),
        f"end {kind}",
    ]


def needs_wrapper(f: Function) -> bool:
    return bool(f.forwarded) or any(map(is_string, [f.result, *f.parameters]))


def wrapper(api: Api, name: str, f: Function) -> list[str]:
    """It passes the sizes of structs, and converts strings and optional arrays."""
    symbol = f"{name}_sized" if f.forwarded else name
    strings = [p.name for p in f.parameters if is_string(p)]
    optional = OPTIONAL.get(name, [])
    pointees = {f"sizeof *{p.name}": f"{p.name}(1)" if p.extents else p.name for p in f.parameters}
    arguments = [
        f"c_sizeof({pointees[word]})"
        if word in pointees
        else f"to_c({word}, {word}_c)"
        if word in strings
        else f"{word}_c"
        if word in optional
        else word
        for word in f.forwarded or [p.name for p in f.parameters]
    ]
    call = f"in_c({', '.join(arguments)})"
    body = [
        f"character(*), intent(in), optional :: {p.name}"
        if is_string(p)
        else dummy(api, p).replace(" ::", ", optional, target ::")
        if p.name in optional
        else dummy(api, p)
        for p in f.parameters
    ]
    body += [f"{'character(:), allocatable' if is_string(f.result) else type_of(api, f.result)} :: {name}"]
    body += [f"character(kind=c_char), allocatable, target :: {text}_c(:)" for text in strings]
    body += [f"type(c_ptr) :: {array}_c" for array in optional]
    target = api.functions[symbol]
    raw = [
        replace(p, base="void", stars=1, extents=[]) if p.name in optional else p for p in target.parameters
    ]
    body += [
        "interface",
        *indented(interface(api, replace(target, parameters=raw), "in_c", f'bind(c, name="{symbol}")')),
        "end interface",
    ]
    for array in optional:
        body += [f"{array}_c = c_null_ptr", f"if (present({array})) {array}_c = c_loc({array})"]
    body += [f"{name} = {f'from_c({call})' if is_string(f.result) else call}"]
    return [
        "",
        f"function {name}({', '.join(p.name for p in f.parameters)})",
        *indented(body),
        "end function",
    ]


def declarations(api: Api) -> list[str]:
    lines = [""]
    for name, value in api.constants.items():
        # Fortran ignores case, and these two would clash with functions.
        own = name.replace("HX_", "HX_MODULE_") if name.lower() in api.functions else name
        lines += [f"{'integer(c_int)' if value.isdigit() else 'character(*)'}, parameter :: {own} = {value}"]
    for name, fields in api.structs.items():
        lines += ["", f"type, bind(c) :: {name}", *indented([component(api, v) for v in fields]), "end type"]
    for name, f in api.callbacks.items():
        lines += ["", "abstract interface", *indented(interface(api, f, name, "bind(c)")), "end interface"]
    lines += ["", "interface"]
    for name, f in api.public().items():
        lines += [] if needs_wrapper(f) else indented(interface(api, f, name, "bind(c)"))
    return [*lines, "end interface"]


def module(name: str, summary: str, specification: list[str], procedures: list[str]) -> str:
    lines = [
        f"module {name}",
        "  use, intrinsic :: iso_c_binding",
        "  implicit none",
        *indented(specification),
    ]
    lines += ["", "contains", *indented(procedures), "end module"]
    wrapped = [
        " &\n".join(textwrap.wrap(line, 108, subsequent_indent=" " * 10, break_long_words=False))
        for line in lines
    ]
    return (
        f"! {summary}\n! Made from the C headers by bindings/generator. See docs/fortran.md.\n"
        + "\n".join(wrapped)
        + "\n"
    )


def core(api: Api) -> str:
    wrappers = [
        line for name, f in api.public().items() if needs_wrapper(f) for line in wrapper(api, name, f)
    ]
    specification = ["private :: to_c, from_c", *declarations(api)]
    return module(
        "hexact",
        "The API of hexact.",
        specification,
        [*HELPERS.splitlines(), *FROM_C.splitlines(), *wrappers],
    )


def mpi(api: Api) -> str:
    """It is apart so that a serial program does not link hexact_mpi."""
    symbol = "hx_context_create_mpi_fortran"
    lines = [
        line if "bind(c" in line else line.replace(symbol, "hx_context_create_mpi")
        for line in wrapper(api, symbol, api.functions[symbol])
    ]
    return module(
        "hexact_mpi",
        "A context on an MPI communicator.",
        ["private :: to_c"],
        [*HELPERS.splitlines(), *lines],
    )
