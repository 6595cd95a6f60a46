#!/usr/bin/env python3
"""Usage: tests/abi/check.py FOLDER [--record]

Builds the library with debug information in FOLDER, and fails if it would break a program that was written against
the recorded interface. hexact.abi has the functions and types, for abidiff. names.txt has what no symbol shows:
the constants, and the inline and MPI functions.
"""

import subprocess
import sys
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "bindings/generator"))
import headers

API = headers.read([*headers.in_order(), ROOT / "include/hexact/mpi.h"])
FOLDER = Path(sys.argv[1]).resolve()


def spelled(variable):
    return "const " * variable.const + variable.base + "*" * variable.stars + "[]" * len(variable.extents)


def names():
    found = [f"{name} = {value}" for name, value in API.constants.items() if not name.endswith("_VERSION")]
    for name, fields in API.structs.items():
        found += [f"{name}.{field.name}: {place}, {spelled(field)}" for place, field in enumerate(fields)]
    for name, function in API.public().items():
        found.append(f"{spelled(function.result)} {name}({', '.join(map(spelled, function.parameters))})")
    return sorted(found)


def keep_public(corpus):
    """Leaves the headers' functions and the types that they reach, with the handles opaque."""
    for struct in corpus.iter("class-decl"):
        if struct.get("name") in API.handles:
            struct[:] = []
            struct.attrib.pop("size-in-bits", None)
            struct.set("is-declaration-only", "yes")
    types = {element.get("id"): element for element in corpus.iter() if "id" in element.attrib}
    kept = list(
        {f.get("name"): f for f in corpus.iter("function-decl") if f.get("name") in API.functions}.values()
    )
    for function in kept:  # abidw may have taken it from a file that only calls it
        function.set("elf-symbol-id", function.get("name"))
    for element in kept:
        reached = {types[part.get("type-id")] for part in element.iter() if "type-id" in part.attrib}
        kept += reached.difference(kept)
    unit = ET.Element("abi-instr", {"address-size": "64", "path": "hexact.h", "language": "LANG_C11"})
    unit[:] = [element for part in corpus.iter("abi-instr") for element in part if element in kept]
    symbols = corpus.find("elf-function-symbols")
    symbols[:] = [symbol for symbol in symbols if symbol.get("name") in API.functions]
    corpus[:] = [symbols, unit]
    ET.indent(corpus)
    return ET.tostring(corpus, encoding="unicode") + "\n"


def describe_library():
    options = ["-DHEXACT_TESTS=OFF", "-DHEXACT_SIMD=OFF", "-DHEXACT_SHAPES=few", "-DCMAKE_BUILD_TYPE=Debug"]
    subprocess.run(
        ["cmake", "-S", ROOT, "-B", FOLDER, "-G", "Ninja", *options], check=True, stdout=subprocess.DEVNULL
    )
    subprocess.run(["cmake", "--build", FOLDER, "--target", "hexact"], check=True, stdout=subprocess.DEVNULL)
    portable = ["--no-corpus-path", "--no-show-locs", "--no-architecture"]
    return keep_public(
        ET.fromstring(subprocess.check_output(["abidw", *portable, FOLDER / "lib/libhexact.so"]))
    )


def without_growth(old, new):
    """A struct that travels with its size may gain fields past its old end. abidiff's own rule for that would hide
    any other change to the struct."""
    sized = {
        p.base for f in API.functions.values() for p in f.parameters if f"sizeof *{p.name}" in f.forwarded
    }
    sizes = {
        struct.get("name"): struct.get("size-in-bits") for struct in ET.fromstring(old).iter("class-decl")
    }
    corpus = ET.fromstring(new)
    for struct in corpus.iter("class-decl"):
        if size := struct.get("name") in sized and sizes.get(struct.get("name")):
            struct[:] = [field for field in struct if int(field.get("layout-offset-in-bits")) < int(size)]
            struct.set("size-in-bits", min(size, struct.get("size-in-bits"), key=int))
    return ET.tostring(corpus, encoding="unicode")


def breaks(old, new):
    """abidiff's report, or nothing."""
    paths = FOLDER / "old.abi", FOLDER / "new.abi"
    for path, text in zip(paths, (old, without_growth(old, new))):
        path.write_text(text)
    done = subprocess.run(["abidiff", "--no-added-syms", *paths], check=False, capture_output=True, text=True)
    return (done.stdout + done.stderr or "abidiff failed") if done.returncode else ""


class Interface(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.recorded, cls.built = (HERE / "hexact.abi").read_text(), describe_library()

    def test_the_library_keeps_its_functions_and_types(self):
        report = breaks(self.recorded, self.built)
        self.assertFalse(report, report)

    def test_the_headers_keep_their_names(self):
        self.assertEqual(set((HERE / "names.txt").read_text().splitlines()) - set(names()), set())

    def test_a_break_would_be_seen(self):
        def seen(path, attribute, value):
            corpus = ET.fromstring(self.recorded)
            corpus.find(f"abi-instr/{path}").set(attribute, value)
            return breaks(self.recorded, ET.tostring(corpus, encoding="unicode"))

        self.assertTrue(breaks(self.recorded, self.recorded.replace("hx_operator_apply", "hx_operator_use")))
        self.assertTrue(seen("enum-decl/enumerator[@name='HX_F32']", "value", "2"))
        self.assertTrue(seen("class-decl[@name='hx_side']", "size-in-bits", "320"))
        self.assertFalse(seen("class-decl[@name='hx_cg_options']", "size-in-bits", "8000"))
        unit = ET.fromstring(self.recorded).find("abi-instr")
        real = unit.find("type-decl[@name='double']").get("id")
        for name in (struct.get("name") for struct in unit.findall("class-decl[data-member]")):
            self.assertTrue(
                seen(f"class-decl[@name='{name}']/data-member", "layout-offset-in-bits", "8"), name
            )
        for function in unit.findall("function-decl"):
            name = function.get("name")
            if function.find("return").get("type-id") != real:
                self.assertTrue(seen(f"function-decl[@name='{name}']/return", "type-id", real), name)


if __name__ == "__main__":
    if "--record" in sys.argv:
        (HERE / "hexact.abi").write_text(describe_library())
        (HERE / "names.txt").write_text("".join(f"{name}\n" for name in names()))
    else:
        unittest.main(argv=sys.argv[:1])
