"""Fails if a file under src/ includes one from a room that its own may not use, or lies in no room."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"

# Each of these uses only those before it. docs/architecture.md has the picture.
CORE = [
    "point",
    "host",
    "core/runtime",
    "form",
    *(f"core/{room}" for room in ("ranks", "vector", "element", "operator", "assembly", "form")),
]
USES = {
    **{room: CORE[:number] for number, room in enumerate(CORE)},
    **dict.fromkeys(["cpu/ref", "cpu/simd", "omp_target", "native"], CORE[:4]),
    **dict.fromkeys(["hdf5", "mpi"], CORE[:3]),
    **dict.fromkeys(["core/verify", "solve"], CORE),
    "files": [*CORE, "solve"],
    "mesh": CORE[: CORE.index("core/operator")],
}


def room_of(path):
    return next((room for room in USES if path.startswith(f"{room}/")), None)


def faults(path, text):
    own = room_of(path)
    if not own:
        yield f"src/{path} lies in no room"
        return
    for name in re.findall(r'^\s*#\s*include\s*"(.*)"', text, re.MULTILINE):
        is_outside = name.startswith("hexact/") or name == "vendor.h"  # the build picks the latter
        if ".." in name or not (is_outside or room_of(name) in [own, *USES[own]]):
            yield f"src/{path} includes {name}, but {own} may use only {', '.join(USES[own]) or 'itself'}"


def main():
    assert list(faults("core/vector/planted.c", '#include "core/element/basis.h"'))
    assert list(faults("core/planted.c", ""))
    paths = [path for path in SOURCE.rglob("*") if path.suffix in (".c", ".h", ".cu")]
    assert paths
    found = [
        fault for path in paths for fault in faults(path.relative_to(SOURCE).as_posix(), path.read_text())
    ]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
