"""The programs that the host layer had the emulator load, from its logs."""

import collections
import hashlib
import math
import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"


def define(program, name):
    found = re.search(rf"#define {name} (\d+)", program)
    return int(found[1]) if found else 0


def recorded(folder, device, shared_limit=math.inf):
    """Sets of programs, by kernel and precision, for the emulated device cuda, hip or wave32."""
    programs = collections.defaultdict(set)
    for log in Path(folder).glob(f"{device}_*.log"):
        for program, kernel in re.findall(r"(?ms)^load \S+\n(.*?^HX_KERNEL\((\w+)\)\n)", log.read_text()):
            if define(program, "HX_SHARED_BYTES") <= shared_limit:
                programs[kernel, define(program, "HX_REAL_BITS")].add(program)
    return programs


def shuffled(programs):
    return sorted(programs, key=lambda program: hashlib.sha1(program.encode()).digest())


def widths(program):
    return [define(program, name) for name in ("HX_POINTS", "HX_NODES", "HX_N", "HX_COLUMNS", "HX_DIMENSION")]


def widest(programs):
    return max(shuffled(programs), key=widths)


def narrowest(programs):
    """Of those with the most dimensions, which leave out least of the source."""
    return min(shuffled(programs), key=lambda program: (-define(program, "HX_DIMENSION"), widths(program)))


def largest(programs):
    return max(shuffled(programs), key=lambda program: define(program, "HX_SHARED_BYTES"))


def most_varied(programs):
    """Of those emitted from a form's program: the shortest with the most kinds of operation."""
    return max(
        shuffled(programs), key=lambda text: (len(set(re.findall(r"; r\d+ = (.*); }", text))), -len(text))
    )


def formula_kinds(programs):
    """In double, the shortest with each part that other formulas leave out: faces, sums and extremes."""
    parts = [r"HX_FACE 1", r"HX_TOTALS [1-9]\d*\n#define HX_EXTREME \(0", r"HX_EXTREME \(-?1"]
    doubles = [program for program in shuffled(programs) if define(program, "HX_REAL_BITS") == 64]
    having = ([program for program in doubles if re.search(part, program)] for part in parts)
    return {min(some, key=len) for some in having if some}


def seeded(programs):
    return shuffled(programs)[0]
