"""Writes the API reference: each header's opening comment, then its declarations as a caller sees them."""

import re
from pathlib import Path


def without_prefix(declaration: re.Match[str]) -> str:
    """Continuation lines move left with the first."""
    return declaration[2].replace("\n" + " " * len(declaration[1]), "\n")


def section(path: Path) -> str:
    opening, rest = path.read_text().split("#ifndef", 1)
    prose = re.sub(r"(?m)^// ?", "", opening)
    if re.search(r"(?m)^\S.*  \S", prose):  # it has columns
        prose = f"```text\n{prose}```\n"
    else:
        prose = re.sub(r"(?m)^(?!    ).+", lambda line: re.sub(r"([][*<])", r"\\\1", line[0]), prose)
    limits = "".join(re.findall(r"(?m)^#define HX_\w+ [\d\"].*\n", rest))
    code = rest.rsplit("HX_BEGIN_DECLARATIONS", 1)[1].split("HX_END_DECLARATIONS")[0]
    code = re.sub(r"HX_API [^(]*_sized\([^;]*;\n", "", code)
    code = re.sub(r" \{\n  return [^}]*\}", ";", code)
    code = re.sub(r"(HX_API |static inline )([^;]*;)", without_prefix, code)
    return f"## {path.name}\n\n{prose}\n```c\n{(limits + code).strip()}\n```\n"


def page(paths: list[Path]) -> str:
    contents = ", ".join(f"[{path.name}](#{path.stem}h)" for path in paths)
    opening = f"# API reference\n\nMade from [the headers](../include/hexact/) by `bindings/generator`.\n\n{contents}\n"
    return "\n".join([opening, *map(section, paths)])
