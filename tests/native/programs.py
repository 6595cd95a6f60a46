"""The programs that the host layer had the emulator load, from its logs."""

import collections
import hashlib
import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"


def define(program, name):
    found = re.search(rf"#define {name} (\d+)", program)
    return int(found[1]) if found else 0


def recorded(logs, shared_limit=None):
    """Sets of programs, by kernel and precision."""
    programs = collections.defaultdict(set)
    for log in logs:
        for program, kernel in re.findall(r"(?ms)^load \S+\n(.*?^HX_KERNEL\((\w+)\)\n)", log.read_text()):
            if shared_limit is None or define(program, "HX_SHARED_BYTES") <= shared_limit:
                programs[kernel, define(program, "HX_REAL_BITS")].add(program)
    return programs


def sample(programs, spread):
    """The widest. Of a fused kernel, also the one with the most shared memory, and `spread` arbitrary ones."""
    shuffled = sorted(programs, key=lambda program: hashlib.sha1(program.encode()).digest())
    widths = ("HX_POINTS", "HX_NODES", "HX_N", "HX_COLUMNS", "HX_DIMENSION")
    widest = max(shuffled, key=lambda program: [define(program, name) for name in widths])
    if not define(widest, "HX_ELEMENTS"):
        return {widest}
    largest = max(shuffled, key=lambda program: define(program, "HX_SHARED_BYTES"))
    return {widest, largest, *shuffled[:spread]}
