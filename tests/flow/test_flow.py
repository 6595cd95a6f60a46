"""The flow solver that the environment variable FLOW names, against mathematics and against itself."""

import math
import os
import re
import subprocess
import sys
import tempfile
import unittest
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

sys.path.append(str(Path(__file__).resolve().parents[1]))
from manual import ROOT, Page, Reader

CASES = ROOT / "examples/flow"
FLOW = os.environ["FLOW"]
SANITIZED = "HEXACT_SANITIZED" in os.environ  # cpu is then twenty times slower
TUTORIAL = Page("docs/flow.md")

CYLINDER = ROOT / "examples/meshes/cylinder.msh", CASES / "cylinder.form"
EDDIES = "box:2x2", CASES / "eddies.form"
KOVASZNAY = "box:2x4", CASES / "kovasznay.form", "--map", "[1.5 * x - 0.5, 2 * y - 0.5]", "--map-order=1"
VORTEX = (
    "box:3x3x3",
    CASES / "taylor_green.form",
    "--periodic",
    "xyz",
    "--map",
    "2 * pi * position",
    "--map-order=1",
)
AT_REST = "unknown u[2]\nunknown p\nparam viscosity = 1\nfix u on boundary: 0\n"


class Table:
    """What a run has printed."""

    def __init__(self, text):
        names, *lines, end = text.splitlines()
        self.rows = [dict(zip(names.split()[1:], map(float, line.split()))) for line in lines]
        self.last = self.rows[-1]
        self.digest, self.backend = re.fullmatch(r"# digest (\w{16}) on (\S+)", end).groups()


def launch(*arguments, ranks=None, backend="cpu", **options):
    program = [os.environ["MPIEXEC"], "-n", ranks, f"{FLOW}_mpi"] if ranks else [FLOW]
    named = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    return subprocess.run(
        [str(word) for word in (*program, *arguments, *named)],
        env={**os.environ, "HEXACT_BACKEND": backend},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


class FlowTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def case(self, text):
        path = self.folder / "case.form"
        path.write_text(text)
        return path

    def flow(self, *arguments, **options):
        done = launch(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("example_flow: warning", done.stderr)
        return Table(done.stdout)

    def assert_refused(self, cause, *arguments, **options):
        with self.subTest(cause=cause):
            done = launch(*arguments, **{"dt": 0.01, "until": 0.01, "degree": 2, **options})
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertIn(cause, done.stderr)

    def assert_close(self, value, expected, relative):
        self.assertAlmostEqual(value, expected, delta=relative * abs(expected))


class Accuracy(FlowTest):
    def assert_third_order(self, *arguments, steps, **options):
        errors = [self.flow(*arguments, dt=dt, tolerance=1e-12, **options).last["error"] for dt in steps]
        for coarse, fine in pairwise(errors):
            self.assertAlmostEqual(math.log2(coarse / fine), 3, delta=0.1, msg=errors)

    def test_kovasznay_converges_spectrally(self):
        degrees, until = ((4, 6), 6) if SANITIZED else ((4, 6, 8, 10), 14)
        options = {"dt": 0.005, "until": until, "tolerance": 1e-12, "report_every": 0}
        errors = [self.flow(*KOVASZNAY, degree=degree, **options).last["error"] for degree in degrees]
        self.assertLess(errors[0], 1e-2)
        for coarse, fine in pairwise(errors):
            self.assertLess(fine, coarse / 80, errors)

    def test_third_order_with_moving_boundary_values(self):
        self.assert_third_order(*EDDIES, degree=12, until=0.2, steps=(0.004, 0.002, 0.001))

    def test_third_order_with_a_force_and_slip_walls_in_3d(self):
        case = self.case("""
            unknown u[3]
            unknown p
            param viscosity = 0.1
            param t = 0
            shape = [sin(x) * cos(y), -cos(x) * sin(y), 0]
            exact = exp(t) * shape
            start u: exact
            fix u[0] on "xmin", "xmax": 0
            fix u[1] on "ymin", "ymax": 0
            nodes body_force: (1 + 2 * viscosity) * exact
            maximum error: norm(u - exact)
        """)
        box = "box:2x2x1", case, "--periodic", "z", "--map", "pi * position"
        self.assert_third_order(*box, degree=8, until=0.24, steps=(0.02, 0.01))

    def test_the_vortex_starts_with_its_energy_dissipation_and_cfl_number(self):
        first, second = self.flow(*VORTEX, dt=0.01, until=0.01).rows
        self.assert_close(first["energy"], 1 / 8, 1e-9)
        self.assert_close((first["energy"] - second["energy"]) / 0.01, 0.75 / 1600, 1e-3)
        least_gap = (1 - 0.8717401485) * math.pi / 3  # of Lobatto's eight nodes
        self.assert_close(first["cfl"], 0.01 / least_gap, 1e-2)

    def test_convection_is_dealiased(self):
        """At the nodes alone, it would add a third to the energy of this unresolved flow."""
        table = self.flow(*VORTEX, degree=3, set="viscosity=0", dt=0.025, until=3, report_every=0)
        self.assert_close(table.last["energy"], 1 / 8, 0.01)


class Tutorial(FlowTest):
    def test_it_shows_the_case_as_it_is(self):
        self.assertIn(CYLINDER[1].read_text(encoding="utf-8"), TUTORIAL.code("text"))

    def test_the_corners_of_its_cavity_are_at_rest(self):
        (text,) = [code for code in TUTORIAL.code("text") if code.startswith("unknown u")]
        probes = "--probe", "0.5,1", "--probe", "1,1"
        row = self.flow("box:4x4", self.case(text), *probes, degree=3, dt=0.01, until=0.02).last
        self.assertAlmostEqual(row["ux_at_1"], 1)
        self.assertAlmostEqual(row["ux_at_2"], 0)

    @unittest.skipIf(SANITIZED, "too slow")
    def test_its_commands_give_what_it_says(self):
        (self.folder / "build").mkdir()
        (self.folder / "build/examples").symlink_to(Path(FLOW).parent)
        shell = Reader(self.folder).shell
        steady, shedding, alone, on_ranks = TUTORIAL.code("sh")

        row = Table(shell(steady)).last
        self.assert_close(row["drag"], 5.5795, 1e-3)
        self.assert_close(row["lift"], 0.01062, 1e-2)
        self.assert_close(row["p_at_1"] - row["p_at_2"], 0.11752, 1e-3)

        shell(shedding)
        late = [row for row in Table((self.folder / "shedding.txt").read_text()).rows if row["time"] > 17]
        self.assert_close(max(row["drag"] for row in late), 3.227, 2e-3)
        self.assertEqual(sum(a["lift"] < 0 <= b["lift"] for a, b in pairwise(late)), 3)

        digest = Table(shell(alone)).digest
        if "MPIEXEC" in os.environ:
            self.assertEqual(Table(shell(on_ranks.replace("mpiexec", '"$MPIEXEC"'))).digest, digest)


class Restart(FlowTest):
    def test_a_run_passes_from_back_end_to_ranks_to_back_end(self):
        """It is broken within the start-up, and again once the solver's history is full."""
        options = {"degree": 4, "dt": 0.05, "tolerance": 1e-6}
        unbroken = self.flow(*VORTEX, **options, until=0.8)
        saved = {**options, "checkpoint": self.folder / "vortex.h5"}
        ranks = 3 if "MPIEXEC" in os.environ else None
        last = "omp" if "HEXACT_OMP_HOST" in os.environ else "ref"
        self.flow(*VORTEX, **saved, until=0.05, backend="ref")
        self.flow(*VORTEX, **saved, until=0.6, restart=saved["checkpoint"], ranks=ranks)
        finished = self.flow(*VORTEX, **options, until=0.8, restart=saved["checkpoint"], backend=last)
        self.assertEqual((finished.rows[0]["time"], finished.backend), (0.6, last))
        self.assertEqual(finished.digest, unbroken.digest)

    def test_a_restart_keeps_the_time_of_the_boundary_values(self):
        path, options = self.folder / "eddies.h5", {"degree": 8, "dt": 0.005}
        self.flow(*EDDIES, **options, until=0.05, checkpoint=path)
        unbroken = self.flow(*EDDIES, **options, until=0.1)
        self.assertEqual(self.flow(*EDDIES, **options, until=0.1, restart=path).digest, unbroken.digest)
        with_another_step = self.flow(*EDDIES, degree=8, dt=0.002, until=0.1, restart=path)
        self.assertLess(with_another_step.last["error"], 1.1 * unbroken.last["error"])

    def test_a_series_goes_on_from_the_checkpoint(self):
        series, path = self.folder / "wake.pvd", self.folder / "wake.h5"
        options = {"degree": 3, "dt": 2**-8, "output": series, "save_every": 2}
        self.flow(*CYLINDER, **options, until=3 * 2**-8, checkpoint=path)
        for _ in range(2):
            self.flow(*CYLINDER, **options, until=6 * 2**-8, restart=path)
        steps = list(ElementTree.parse(series).iter("DataSet"))
        self.assertEqual([float(step.get("timestep")) * 2**8 for step in steps], [0, 2, 3, 4, 6])
        self.assertIn(b'Name="vorticity"', (self.folder / steps[-1].get("file")).read_bytes())

    def test_a_bad_option_is_refused_before_the_first_step_and_changes_no_file(self):
        path, series = self.folder / "eddies.h5", self.folder / "eddies.pvd"
        self.flow(*EDDIES, degree=2, dt=0.01, until=0.05, checkpoint=path, output=series, save_every=1)
        before = {file: file.read_bytes() for file in self.folder.iterdir()}
        self.assertEqual(len(before), 8)
        for cause, options in {
            "No such file": {"checkpoint": self.folder / "absent/x.h5"},
            "not a plain file": {"checkpoint": self.folder},
            "x.pvd: No such file": {"checkpoint": path, "output": self.folder / "absent/x.pvd"},
            "needs 2 coordinates": {"checkpoint": path, "probe": "1"},
            "it is no checkpoint": {"checkpoint": self.folder / "eddies_000000.vtu"},
            "name the same file": {"checkpoint": series},
            "past --until": {"restart": path, "until": 0.02},
        }.items():
            self.assert_refused(cause, *EDDIES, **{"output": series, **options})
            self.assertEqual({file: file.read_bytes() for file in self.folder.iterdir()}, before)

    def test_a_flow_that_blows_up_keeps_its_last_checkpoint(self):
        path, options = self.folder / "wake.h5", {"degree": 4, "dt": 0.2, "save_every": 1}
        self.assert_refused("has blown up", *CYLINDER, **options, until=100, checkpoint=path)
        saved = Table(launch(*CYLINDER, degree=4, dt=100, until=50, restart=path).stdout)
        self.assertLess(saved.last["cfl"] * 0.2 / 100, 1e4)

    def test_the_trial_of_a_checkpoint_harms_no_file_and_leaves_none(self):
        notes = [self.folder / f"x.h5.{ending}" for ending in ("part", "XXXXXX")]
        for note in notes:
            note.write_text("mine")
        for ranks in None, *[3] * ("MPIEXEC" in os.environ):
            self.flow(*EDDIES, ranks=ranks, degree=2, dt=0.01, until=0.01, checkpoint=self.folder / "x.h5")
            self.assertEqual(set(self.folder.iterdir()), {self.folder / "x.h5", *notes})
            self.assertEqual([note.read_text() for note in notes], ["mine"] * 2)
            self.assert_refused(
                "x.h5: No such file", *EDDIES, ranks=ranks, checkpoint=self.folder / "no/x.h5"
            )


class Bits(FlowTest):
    def test_back_ends_and_ranks_agree_on_a_curved_mesh_with_an_outlet(self):
        options = {"degree": 3, "dt": 0.004, "until": 0.02}
        others = [{"backend": "ref"}]
        others += [{"backend": "omp"}] if "HEXACT_OMP_HOST" in os.environ else []
        others += [{"ranks": 3}] if "MPIEXEC" in os.environ else []
        expected = self.flow(*CYLINDER, **options)
        for other in others:
            with self.subTest(**other):
                found = self.flow(*CYLINDER, **options, **other)
                self.assertEqual(found.digest, expected.digest)
                self.assertEqual({**found.last, "ms": 0}, {**expected.last, "ms": 0})


class Use(FlowTest):
    def test_a_likely_slip_in_a_case_gives_one_warning(self):
        for line, cause in (
            ("body_force = [1, 0]", "only `nodes body_force"),
            ('fix u on "ymax": [0, -1]', "is -1,"),
        ):
            done = launch("box:2x2", self.case(AT_REST + line), degree=3, dt=0.01, until=0.03)
            self.assertEqual((done.returncode, done.stderr.count(cause)), (0, 1), done.stderr)

    def test_a_comment_gives_no_warning(self):
        self.flow(
            "box:2x2", self.case(AT_REST + "# nodes body_force: [0, -1]"), degree=2, dt=0.01, until=0.01
        )

    def test_a_run_of_no_step_says_so(self):
        self.assertIn("no step is taken", launch(*EDDIES, degree=2, dt=5, until=1).stderr)

    def test_a_report_that_cannot_be_written_fails(self):
        with open("/dev/full", "w") as full:
            command = [FLOW, *EDDIES, "--degree=2", "--dt=0.01", "--until=0.01"]
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space left", done.stderr)

    def test_a_map_curves_the_cells(self):
        ring = "box:1x4", self.case(AT_REST + "integral area: 1"), "--periodic=y"
        options = {"map": "(1 + x) * [cos(2 * pi * y), sin(2 * pi * y)]", "dt": 0.01, "until": 0.01}
        self.assert_close(self.flow(*ring, **options).last["area"], 3 * math.pi, 1e-7)
        self.assert_close(self.flow(*ring, **options, map_order=1).last["area"], 6, 1e-7)

    def test_a_run_reports_its_start_each_period_and_its_end(self):
        table = self.flow(*EDDIES, degree=3, dt=0.01, until=0.071, report_every=3)
        self.assertEqual([row["time"] for row in table.rows], [0, 0.03, 0.06, 0.07])

    def test_bad_input_names_its_cause(self):
        self.assert_refused("give a mesh, a case", "box:2x2")
        self.assert_refused("'-1' is not a positive number", *EDDIES, dt=-1)
        self.assert_refused("'2.5' is not a count", "box:2.5x2", EDDIES[1])
        self.assert_refused("no axis 'z'", *EDDIES, periodic="xz")
        self.assert_refused("--periodic is for a box", *CYLINDER, periodic="x")
        self.assert_refused("cannot open", "box:2x2", self.folder / "missing.form")
        self.assert_refused("is not NAME=VALUE", *EDDIES, set="viscosity")
        self.assert_refused("did you mean 'viscosity'", *EDDIES, set="viscosty=1")
        self.assert_refused("negative", *EDDIES, set="viscosity=-1")
        unknowns = "unknown u[2]\nunknown p\n"
        self.assert_refused("no param 'viscosity'", "box:2x2", self.case(unknowns), periodic="xy")
        self.assert_refused("no `fix`", "box:2x2", self.case(unknowns + 'fix u on "xmin", "ymin", "ymax": 0'))
        lid = 'param viscosity = 1\nfix u on "xmin", "xmax", "ymin": 0\nfix u[0] on "ymax": 1'
        self.assert_refused("along its normal", "box:2x2", self.case(unknowns + lid))
        for energy in "energy: u[0]", ' energy on "xmin" : u[0]':
            self.assert_refused("a case has no energy", "box:2x2", self.case(AT_REST + energy))
        self.assert_refused("NUL byte", "box:2x2", self.case(AT_REST + "\0start u: 1"))
        self.assert_refused("t is the time", *EDDIES, set="t=5")
        self.assert_refused("--map-order needs --map", *EDDIES, map_order=2)
        self.assert_refused(
            "`nodes body_force`", "box:2x2", self.case(unknowns + "test v[2]\nresidual: v[0]")
        )
        for force in "nodes body_force: 1", "param body_force = [1, 0]":
            self.assert_refused("a force is a vector of 2", "box:2x2", self.case(AT_REST + force))
        self.assert_refused("no unknown but u and p", "box:2x2", self.case(AT_REST + "unknown T"))
        self.assert_refused("--save-every needs", *EDDIES, save_every=2)
        self.assert_refused("needs 2 coordinates", *EDDIES, probe="1,2,3")
        self.assert_refused("cannot read '1;2'", *EDDIES, probe="1;2")
        self.assert_refused("`unknown u[dim]`", "box:2x2", self.case("unknown u\nunknown p"))
        self.assert_refused("not finite: shorten --dt", *CYLINDER, degree=4, dt=0.2, until=100)


if __name__ == "__main__":
    unittest.main()
