"""Installs the build in argv[1], moves the prefix, and uses it from outside the checkout."""

import ctypes
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

sys.path.append(str(Path(__file__).resolve().parents[1]))
from manual import ROOT, Page, Reader

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv.pop(1))
WORK = tempfile.TemporaryDirectory()
PREFIX = Path(WORK.name, "moved")
CONSUMERS = Path(WORK.name, "consumers")
EMULATED = BUILD / "tests/emulated/libhexact_emulated_cuda.so"
HAS_HDF5 = (BUILD / "lib/libhexact_hdf5.so").exists()
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, text=None, **environment):
    done = subprocess.run(
        list(map(str, command)),
        input=text,
        cwd=WORK.name,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def library_folder():
    return next(PREFIX.glob("lib*/**/libhexact.so")).parent


def setUpModule():
    os.environ.pop("HEXACT_MODULE_DIR", None)
    run("cmake", "--install", BUILD, "--prefix", Path(WORK.name, "first"))
    Path(WORK.name, "first").rename(PREFIX)
    os.environ["PKG_CONFIG_PATH"] = str(library_folder() / "pkgconfig")
    os.environ["PYTHONPATH"] = str(library_folder() / "python")
    sys.path.insert(0, os.environ["PYTHONPATH"])
    run("cmake", "-S", HERE / "consumers", "-B", CONSUMERS, f"-DCMAKE_PREFIX_PATH={PREFIX}")
    run("cmake", "--build", CONSUMERS)


def tearDownModule():
    WORK.cleanup()


def pkg_config(*options):
    return run("pkg-config", *options, "hexact").split()


class Consumers(unittest.TestCase):
    def test_all_languages_print_one_digest(self):
        source = HERE / "consumers/first.c"
        run("cc", source, *pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{library_folder()}", "-o", "shared")
        static = [
            word.replace("-lhexact", "-l:libhexact.a")
            for word in pkg_config("--cflags", "--libs", "--static")
        ]
        run("cc", source, *static, "-o", "static")
        self.assertNotIn("libhexact", run("ldd", "static", CONSUMERS / "first_static"))
        programs = [[CONSUMERS / f"first_{name}"] for name in ("c", "static", "cpp", "fortran")]
        programs += [["./shared"], ["./static"], [sys.executable, HERE / "consumers/first.py"]]
        (digest,) = {run(*program).lower() for program in programs}
        self.assertRegex(digest, r"^[0-9a-f]{16}\n$")

    @unittest.skipUnless(EMULATED.exists(), "the emulator was not built")
    def test_a_static_program_finds_a_module_and_fortran_takes_device_pointers(self):
        (library_folder() / EMULATED.name).symlink_to(EMULATED)
        self.assertEqual(
            run(CONSUMERS / "first_static", HEXACT_BACKEND="emulated_cuda"), run(CONSUMERS / "first_c")
        )
        on_host = run(CONSUMERS / "nek", HEXACT_BACKEND="ref")
        self.assertEqual(
            run(CONSUMERS / "nek", HEXACT_BACKEND="emulated_cuda"), on_host.replace("ref", "emulated_cuda")
        )

    def test_the_fortran_example(self):
        self.assertIn("iterations", run(CONSUMERS / "nek"))

    @unittest.skipUnless(HAS_HDF5, "HDF5 was not built")
    def test_checkpoints_and_probes_from_fortran(self):
        self.assertEqual(run(CONSUMERS / "files").split(), ["0.250000", "0.300000", "0.600000"])

    def test_a_form_has_the_same_bits_from_fortran_and_the_command(self):
        digest = run(CONSUMERS / "bratu").split()[-1].lower()
        form = ["--form", ROOT / "examples/forms/bratu.form", "--set", "lambda=6"]
        self.assertIn(f" {digest}\n", run(PREFIX / "bin/hexact", "solve", "box:8x8", *form))

    @unittest.skipUnless("MPIEXEC" in os.environ, "MPI was not built")
    def test_mpi_from_fortran_and_linked_statically(self):
        self.assertEqual(run(os.environ["MPIEXEC"], "-n", 2, CONSUMERS / "ranks_fortran"), "4\n4\n")
        self.assertIn("on 2 ranks", run(os.environ["MPIEXEC"], "-n", 2, CONSUMERS / "ranks_static"))

    @unittest.skipUnless("MPIEXEC" in os.environ, "MPI was not built")
    def test_mpi_from_cpp(self):
        flags = run("pkg-config", "--cflags", "--libs", "hexact_mpi").split()
        run("mpicxx", HERE / "consumers/ranks.cpp", *flags, f"-Wl,-rpath,{library_folder()}", "-o", "wrapped")
        for program in CONSUMERS / "cpp_mpi", CONSUMERS / "cpp_mpi_static", "./wrapped":
            self.assertEqual(run(os.environ["MPIEXEC"], "-n", 1, program), "cpu\n")

    def test_the_command_finds_every_module(self):
        self.assertEqual(run(PREFIX / "bin/hexact", "info"), run(BUILD / "bin/hexact", "info"))
        self.assertNotIn(str(BUILD), run("ldd", PREFIX / "bin/hexact"))

    def test_the_python_package(self):
        tests = ["-m", "unittest", "discover", ROOT / "tests/python"]
        run(sys.executable, "-B", *tests, HEXACT_MODULE_DIR=str(EMULATED.parent))


class Contents(unittest.TestCase):
    def test_only_hx_symbols_are_exported(self):
        self.assertIn("[libhexact.so.0]", run("readelf", "-d", library_folder() / "libhexact.so"))
        for library in library_folder().glob("libhexact*"):
            table = "-g" if library.suffix == ".a" else "-D"
            symbols = re.findall(r"(?m)^\w+ \w (\S+)", run("nm", table, "--defined-only", library))
            self.assertGreater(len(symbols), 0)
            self.assertEqual([name for name in symbols if not name.startswith("hx_")], [], library)

    def test_each_header_compiles_alone(self):
        for header in (PREFIX / "include").glob("**/*.h"):
            for language, standard, plain, wrapper in (
                ("c", "c11", "cc", "mpicc"),
                ("c++", "c++17", "c++", "mpicxx"),
            ):
                if header.name == "mpi.h" and "MPIEXEC" not in os.environ:
                    continue
                run(
                    wrapper if header.name == "mpi.h" else plain,
                    f"-std={standard}",
                    *STRICT,
                    "-fsyntax-only",
                    "-x",
                    language,
                    "-",
                    text=f'#include "{header}"',
                )

    def test_the_bindings_have_every_function_and_the_layouts_of_c(self):
        from hexact import _api

        run(sys.executable, "-B", ROOT / "bindings/generator/generate.py", "--check")
        exported = set(re.findall(r" T (hx_\w+)", run("nm", "-D", library_folder() / "libhexact.so")))
        self.assertEqual(set(_api.SIGNATURES), exported - {"hx_context_create_on"})
        claims = [
            f"{name} == {value}"
            for name, value in vars(_api).items()
            if name[:3] == "HX_" and isinstance(value, int)
        ]
        for name, struct in vars(_api).items():
            for field, _ in getattr(struct, "_fields_", ()):
                claims += [f"offsetof({name}, {field}) == {getattr(struct, field).offset}"]
                claims += [f"sizeof({name}) == {ctypes.sizeof(struct)}"]
        source = "#include <hexact.h>\n" + "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
        run("cc", *pkg_config("--cflags"), "-fsyntax-only", "-x", "c", "-", text=source)

    def test_cpack_makes_a_tarball_and_a_deb(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages")
        (tarball,), (deb,) = (Path(WORK.name, "packages").glob(pattern) for pattern in ("*.tar.gz", "*.deb"))
        with tarfile.open(tarball) as archive:
            listings = "\n".join(archive.getnames()), run("dpkg-deb", "--contents", deb)
        for listing in listings:
            for name in "bin/hexact", "include/hexact.h", "libhexact.so.0", "libhexact.a", "hexact.f90":
                self.assertIn(name, listing)
        run("dpkg-deb", "--extract", deb, "root")
        found = run(
            sys.executable,
            "-B",
            "-c",
            "import hexact; print(hexact.Context('ref').backend, hexact.__file__)",
            PYTHONPATH="root/usr/lib/python3/dist-packages",
        )
        self.assertRegex(found, "ref .*root/usr/lib/python3/dist-packages/hexact/")


class Manual(unittest.TestCase):
    """A whole program is run. A fragment of C is compiled, with these names in scope."""

    SCOPE = """hx_context *context; hx_mesh *mesh; hx_space *space; hx_basis *basis; hx_restriction *restriction;
        hx_operator *op, *laplace; hx_vector *u, *v, *b, *x, *values; int64_t elements, batch;
        hx_form *form; const char *text; hx_space *velocity, *pressure; hx_vector *force, *r, *d;
        hx_operator *jacobian; hx_solver *solver; hx_solver_result result; hx_newton_result newton;
        hx_csr *csr; hx_probes *probes; hx_vector *p, *ap, *vx, *vy, *vz, *du; double time, beta, rr;
        bool is_restart; void consume(hx_vector *);"""
    PAGES = tuple(map(Page, ["README.md", *ROOT.glob("docs/*.md")]))
    ELSEWHERE = ("api.md", "heat.md", "rubber.md")  # declarations, and the tutorials

    def blocks(self, language):
        pages = [page for page in self.PAGES if page.path.name not in self.ELSEWHERE]
        found = [(page.path.name, code) for page in pages for code in page.code(language)]
        self.assertGreater(len(found), 0)
        return found

    def compile_fragment(self, code):
        if "MPI_" in code and "MPIEXEC" not in os.environ:
            return
        compiler, header = ("mpicc", "hexact/mpi.h") if "MPI_" in code else ("cc", "hexact.h")
        includes = "".join(f"#include <{name}>\n" for name in (header, "hexact.h", "stdio.h", "stdlib.h"))
        source = f"{includes}{self.SCOPE}\nvoid fragment(void) {{\n{code}}}"
        flags = "-std=c11", "-Werror", *pkg_config("--cflags"), "-fsyntax-only"
        run(compiler, *flags, "-x", "c", "-", text=source)

    def test_c(self):
        for page, code in self.blocks("c"):
            with self.subTest(page=page):
                if "int main" in code:
                    flags = "-std=c11", *STRICT, *pkg_config("--cflags", "--libs")
                    run("cc", "-x", "c", "-", *flags, "-o", "program", text=code)
                    run("./program", LD_LIBRARY_PATH=str(library_folder()))
                else:
                    self.compile_fragment(code)

    def test_each_header_opens_with_a_use_that_compiles(self):
        for header in ROOT.glob("include/hexact/*.h"):
            with self.subTest(header=header.name):
                opening = re.sub(r"(?m)^// ?", "", header.read_text().split("#ifndef")[0])
                indented = re.findall(r"(?m)(?<=\n\n)(?:    .*\n)+", opening)
                (use,) = (block for block in indented if re.search(r"hx_\w+\(", block))
                self.compile_fragment(use)

    def test_the_first_forms_that_a_reader_meets_solve(self):
        for page in Page("README.md"), Page("docs/concepts.md"):
            (form,) = (code for code in page.code("text") if code.startswith("unknown"))
            Path(WORK.name, "first.form").write_text(form)
            report = run(PREFIX / "bin/hexact", "solve", "box:2x2x2", "--form", "first.form")
            self.assertRegex(report, r"converged +true")

    def test_links_lead_somewhere(self):
        for page in self.PAGES:
            prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.text)
            for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.path.name, link=f"{file}#{anchor}"):
                    target = page.path.parent / (file or page.path.name)
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall(r"(?m)^#+ (.*)", Page(target).text.lower())
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles])

    @unittest.skipUnless("MPIEXEC" in os.environ, "MPI was not built")
    def test_the_first_program_prints_the_same_on_any_number_of_ranks(self):
        code = next(code for page, code in self.blocks("c") if page == "install.md")
        code = "#include <hexact/mpi.h>\n" + code.replace(
            "check(hx_context_create(NULL, ",
            "MPI_Init(0, 0); check(hx_context_create_mpi(0, MPI_COMM_WORLD, ",
        ).replace("// in any order", "MPI_Finalize();")
        flags = run("pkg-config", "--cflags", "--libs", "hexact_mpi").split()
        run("mpicc", "-x", "c", "-", *flags, "-o", "program", text=code)
        printed = [
            run(os.environ["MPIEXEC"], "-n", ranks, "./program", LD_LIBRARY_PATH=str(library_folder()))
            for ranks in (1, 2, 3)
        ]
        self.assertAlmostEqual(float(printed[0]), 1, places=9)
        self.assertEqual("".join(printed), 6 * printed[0])

    def test_fortran(self):
        module = Path(*pkg_config("--variable=fortrandir"), "hexact.f90")
        for _, code in self.blocks("fortran"):
            Path(WORK.name, "program.f90").write_text(code)
            run("gfortran", "-std=f2008", module, "program.f90", *pkg_config("--libs"), "-o", "program")
            run("./program", LD_LIBRARY_PATH=str(library_folder()))

    def test_python(self):
        optional = {
            "mpi4py": "MPIEXEC" in os.environ and find_spec("mpi4py"),
            "hexact.plot": find_spec("matplotlib"),
            "checkpoint": HAS_HDF5,
        }
        for _, code in self.blocks("python"):
            if all(is_there for word, is_there in optional.items() if word in code):
                run(sys.executable, "-B", "-c", code)


class Tutorials(unittest.TestCase):
    """tests/flow follows the third."""

    def follow(self, name, form):
        page = Page(name)
        self.assertIn((ROOT / "examples/forms" / form).read_text(encoding="utf-8"), page.code("text"))
        path = f"{PREFIX / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        with mock.patch.dict(os.environ, PATH=path):
            outputs = list(Reader(Path(tempfile.mkdtemp(dir=WORK.name))).follow(page))
        self.assertGreater(len(outputs), 0)
        for quoted, printed in outputs:
            rest = iter(printed.splitlines())  # which holds the quoted lines in order, among others
            self.assertEqual([line for line in quoted.splitlines() if line not in rest], [], printed)

    def test_heat(self):
        if not find_spec("matplotlib") or "libpng" not in run("ldd", PREFIX / "bin/hexact"):
            self.skipTest("its pictures need Matplotlib and libpng")
        self.follow("docs/heat.md", "heat.form")

    def test_rubber(self):
        self.follow("docs/rubber.md", "neo_hookean.form")


if __name__ == "__main__":
    unittest.main()
