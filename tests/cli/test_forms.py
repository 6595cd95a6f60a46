"""hexact solve with --form and --set, and with expressions in the options of the built-in equation."""

import math
import tempfile
import unittest
from pathlib import Path

from command import CommandTest, figures, run
from test_solve import TWO_LINES

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PIPE = EXAMPLES / "meshes/lagged_pipe.msh"


def gallery(name):
    return "--form", EXAMPLES / "forms" / f"{name}.form"


# Every form of the gallery that needs no program.
GALLERY = [
    (PIPE, *gallery("heat"), "--degree", 2),
    ("box:5x2", *gallery("convection_diffusion"), "--precision", "f32"),
    ("box:3x3", *gallery("bratu"), "--set", "lambda=5"),
    ("box:3x2", *gallery("elasticity"), "--degree", 2, "--quadrature", "lobatto"),
    ("box:3x2x1", *gallery("neo_hookean"), "--degree", 2),
]


class FormTest(CommandTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def form(self, text, encoding="utf-8"):
        (self.folder / "own.form").write_bytes(text.encode(encoding))
        return "--form", self.folder / "own.form"


class Forms(FormTest):
    def test_it_agrees_with_the_built_in_equation(self):
        form = self.form("unknown u\ntest v\nresidual: dot(grad(u), grad(v)) - v\nfix u on boundary: 0")
        ours, built_in = (self.record("solve", "box:4x3", *given) for given in (form, ()))
        self.assertEqual(ours.keys() - built_in.keys(), {"form", "set", "newton_iterations", "outputs"})
        self.assertEqual([ours["newton_iterations"], ours["outputs"]], [1, {}])
        self.assertEqual([ours["dofs"], ours["volume"]], [built_in["dofs"], built_in["volume"]])
        self.assert_close(ours["integral"], built_in["integral"], 1e-8)
        self.assertLess(ours["residual"], 1e-8)

    def test_the_clamp_bears_the_pull(self):
        result = self.record("solve", *GALLERY[-1])
        self.assertEqual(list(result["outputs"]), ["force", "squeeze"])
        self.assert_close(result["outputs"]["force"][0], -0.1, 0.1)
        self.assertTrue(2 <= result["newton_iterations"] <= 5 < result["iterations"])

    def test_a_moved_boundary_turns_no_element_inside_out(self):
        form = self.form(gallery("neo_hookean")[1].read_text() + 'fix u on "xmax": -0.1 * I[0]')
        result = self.record("solve", "box:6x2", *form)
        self.assertLessEqual(result["newton_iterations"], 5)
        self.assertGreater(result["outputs"]["squeeze"], 0.8)

    def test_back_ends_agree(self):
        for arguments in GALLERY:
            with self.subTest(arguments=arguments):
                ref, cpu = (self.record("solve", *arguments, HEXACT_BACKEND=name) for name in ("ref", "cpu"))
                self.assertEqual(figures(cpu), figures(ref))

    def test_with_no_unknown_it_only_evaluates(self):
        form = self.form(
            "param A = [[1, 0], [0, 1], [0, 0]]\nparam s = 1\n"
            "maximum m: s * A\nminimum v: [s]\nintegral perimeter on boundary: 1"
        )
        arguments = "solve", "box:2x2", *form, "--set", "A=[[1,2], [3,4], [5,6]]", "--set", "s=-1"
        result = self.record(*arguments)
        self.assertAlmostEqual(result["outputs"].pop("perimeter"), 4, delta=1e-14)
        self.assertEqual(result["outputs"], {"m": [[-1, -2], [-3, -4], [-5, -6]], "v": [-1]})
        self.assertEqual([result[key] for key in ("dofs", "newton_iterations", "converged")], [0, 0, True])
        self.assertRegex(run(*arguments).stdout, r"\noutputs +m = \[\[-1, -2\], .*\n +v = \[-1\]\n")

    def test_a_list_goes_on_from_the_last_solution(self):
        first, near = self.records("solve", "box:4x4", *gallery("bratu"), "--set", "lambda=6,6.1")
        alone = self.record("solve", "box:4x4", *gallery("bratu"), "--set", "lambda=6.1")
        self.assertEqual([first["set"], near["set"]], [{"lambda": 6}, {"lambda": 6.1}])
        self.assertLess(near["newton_iterations"], alone["newton_iterations"])
        self.assert_close(near["outputs"]["peak"], alone["outputs"]["peak"], 1e-6)

    def test_a_list_of_vectors_moves_the_fixed_values(self):
        form = self.form("unknown u[2]\nparam b = [0, 0]\nenergy: inner(grad(u), grad(u))\nfix u on 1: b")
        results = self.records("solve", "box:3", *form, "--set", "b=[1,0],[2,3]")
        self.assertEqual([round(result["integral"], 6) for result in results], [1, 5])

    def test_a_failure_ends_a_list_and_keeps_the_last_solution(self):
        good, kept = self.folder / "good.vtu", self.folder / "kept.vtu"
        arguments = "solve", "box:3x3", *gallery("bratu"), "--set"
        self.record(*arguments, "lambda=6", "--output", good)
        results = self.records(*arguments, "lambda=6,8,1", "--output", kept, status=1)
        self.assertEqual([result["converged"] for result in results], [True, False])
        self.assertEqual(kept.read_bytes(), good.read_bytes())

    def test_the_output_holds_the_unknowns_and_the_nodes_results(self):
        form = self.form("unknown u\nenergy: (u - x)^2\nnodes slope: grad(u)\nnodes u: 2 * u")
        self.record("solve", "box:2x2", *form, "--output", self.folder / "all.vtu")
        for name in "u", "slope", "u (result)":
            self.assertIn(f'Name="{name}"'.encode(), (self.folder / "all.vtu").read_bytes())

    def test_a_nan_names_its_statement_and_element(self):
        text = "unknown u\ntest v\nf = sqrt(0.75 - x)\nresidual: (u - f) * v\nintegral i: f"
        done = run("solve", "box:4", *self.form(text))
        self.assertEqual((done.returncode, done.stderr.count("NaN")), (1, 1))
        self.assertRegex(done.stderr, r"(?s)(?=.*line 3)(?=.*element 3)")
        result = self.warned("box:4", *self.form("\nintegral i: log(x - 0.25)"))
        self.assertEqual(result["outputs"], {"i": None})
        self.assertRegex(result["warnings"][0], r"(?s)(?=.*line 2)(?=.*element 0)")

    def test_a_file_as_windows_saves_it(self):
        text = gallery("bratu")[1].read_text()
        plain = self.record("solve", "box:2x2", *self.form(text))
        saved = self.record("solve", "box:2x2", *self.form(text.replace("\n", "\r\n"), "utf-8-sig"))
        self.assertEqual(figures(saved), figures(plain))
        self.assert_refused(["solve", "box:2x2", *self.form(text, "utf-16")], "UTF-8")

    def test_bad_forms(self):
        for text, cause in [
            ("unknown u\nenergy: u^2 +* 1", "own.form: line 2"),
            ("# nothing\n", "no unknown and no result"),
            ('integral i on "lid": 1', "lid"),
            ("field k\nintegral i: k", "'k' is unbound"),
        ]:
            self.assert_refused(["solve", "box:2x2", *self.form(text)], cause)
        self.assert_refused(["solve", "box:2", "--form", self.folder / "none.form"], "none.form")
        self.assert_refused(["solve", "box:2", "--form", self.folder], "directory")

    def test_bad_options(self):
        form = self.form("param a = 1\nparam b = [1, 2]\nintegral i: a * b")
        for options, cause in [
            ("--set a", "NAME=VALUE"),
            ("--set c=1", "it has a, b"),
            ("--set a=", "a finite number"),
            ("--set a=1,", "'1,'"),
            ("--set a=nan", "a finite number"),
            ("--set a=[1]", "a finite number"),
            ("--set b=1,2", "a vector of 2"),
            ("--set b=[1,2,3]", "a vector of 2"),
            ("--set b=[1,2]x", "a vector of 2"),
            ("--set a=1 --set a=2", "twice"),
            ("--set a=1,2 --set b=[1,2],[3,4]", "only one"),
            ("--set a=1,1e60 --precision f32", "f32"),
            ("--source 2", "--source"),
            ("--dirichlet xmin=0", "--dirichlet"),
            (f"--output {self.folder}/u.vtu", "no unknown"),
        ]:
            self.assert_refused(["solve", "box:2", *form, *options.split()], cause)
        self.assert_refused(["solve", "box:2", "--set", "a=1"], "needs --form")


class Expressions(FormTest):
    def integral(self, *arguments):
        return self.record("solve", *arguments, "--degree", 8, "--rtol", 1e-13)["integral"]

    def lines_with(self, group):
        names = f'$PhysicalNames\n1\n0 1 "{group}"\n$EndPhysicalNames\n'
        (self.folder / "named.msh").write_text(TWO_LINES.replace("$Nodes", names + "$Nodes"))
        return self.folder / "named.msh"

    def test_source_and_mass(self):
        # u = sin(pi x) sin(pi y)
        source = "(2 * pi^2 + x) * sin(pi*x) * sin(pi*y)"
        for copies in 1, 2:
            integral = self.integral("box:2x2", "--source", source, "--mass", "x", "--components", copies)
            self.assert_close(integral, copies * 4 / math.pi**2, 1e-10)

    def test_diffusion(self):
        # u = log(1 + x) / log(2)
        ends = "--source", 0, "--dirichlet", "xmin=0", "--dirichlet", "xmax=1"
        for precond in "jacobi", "multigrid":
            integral = self.integral("box:3", "--diffusion", "1 + x", *ends, "--precond", precond)
            self.assert_close(integral, 2 - 1 / math.log(2), 1e-10)

    def test_boundary_values_need_be_finite_on_their_group_alone(self):
        ends = "--dirichlet", "xmin=1 / (1 - x)", "--dirichlet", "xmax=3 / x"
        self.assert_close(self.integral("box:2", "--source", 0, *ends), 2, 1e-11)

    def test_the_whole_boundary_unless_a_group_has_that_name(self):
        self.assert_close(self.integral("box:2x2", "--source", 0, "--dirichlet", "boundary=x"), 0.5, 1e-11)
        mesh = self.lines_with("boundary")
        self.assert_close(self.integral(mesh, "--source", 0, "--dirichlet", "boundary=4"), 4, 1e-11)

    def test_a_condition_splits_at_the_last_group(self):
        mesh = self.lines_with("x=0")
        for value in "4", "where(x <= 1 and x == 0, 4, 9)":
            self.assert_close(self.integral(mesh, "--source", 0, "--dirichlet", f"x=0={value}"), 4, 1e-11)

    def test_bad_expressions(self):
        for option, text, cause in [
            ("--source", "sine(x)", "sine"),
            ("--source", "sin(x", "not 'sin(x': at column 4, this bracket is never closed\n"),
            ("--source", "position", "must be a scalar"),
            ("--source", "1\nintegral i: 1", "one line"),
            ("--source", "1) + (2", "'1) + (2'"),
            ("--source", "", "--source"),
            ("--source", "log(x - 2)", "is nan at ("),
            ("--diffusion", "x - 0.5", "at least 0"),
            ("--dirichlet", "xmin=1 / x", "is inf at (0, 0, 0)"),
            ("--dirichlet", "lid=where(x >= 0, 1, 0)", "lid"),
        ]:
            self.assert_refused(["solve", "box:2", option, text], cause)
        self.assert_refused(["solve", "box:2", "--manufactured", "--mass", "x"], "needs numbers")


if __name__ == "__main__":
    unittest.main()
