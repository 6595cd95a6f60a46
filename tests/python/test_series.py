"""Time series, read back by meshio."""

import importlib.util
import locale
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import hexact
import numpy as np
from numpy.testing import assert_allclose
from support import make_space

needs_meshio = unittest.skipUnless(importlib.util.find_spec("meshio"), "there is no meshio")


class Series(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.space = Path(folder.name), make_space()
        self.path = self.folder / 'a&"b_7" <é>.pvd'

    def write(self, *times):
        for time in times:
            self.space.write_fields(self.path, {"u": time * self.space.geometry()}, time=time)

    def steps(self):
        """The time and the number of each."""
        listed = [step.attrib for step in ElementTree.parse(self.path).iter("DataSet")]
        self.assertTrue(all((self.folder / step["file"]).exists() for step in listed))
        return [(float(step["timestep"]), int(step["file"][-10:-4])) for step in listed]

    def test_components_that_come_last_are_refused_or_warned_of(self):
        by_node = self.space.geometry().T.copy()
        with self.assertRaisesRegex(ValueError, r"x has the shape \(70, 2\), .* not end in \(70,\)"):
            self.space.write_fields(self.path, {"x": by_node}, time=0)
        with self.assertWarnsRegex(RuntimeWarning, "transpose it"):
            self.space.write_vtu(self.folder / "x.vtu", by_node)

    def test_it_is_valid_after_each_step_and_a_restart_replaces_the_later_ones(self):
        times = [-1, 0, 0.1 + 0.2, 1e300]
        for count, time in enumerate(times, 1):
            self.write(time)
            self.assertEqual(self.steps(), list(zip(times, range(count))))
        unbroken = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.write(0)
        self.assertEqual(self.steps(), [(-1, 0), (0, 1)])
        self.write(*times[2:])
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, unbroken)

    def test_a_list_that_a_user_has_edited_goes_on(self):
        self.write(1, 2, 3, 4)
        lines = [line for line in self.path.read_text().splitlines() if 'timestep="1"' not in line]
        text = "\ufeff" + "\r\n  ".join(lines).replace('timestep="2"', "part='0'\ttimestep='2.0'")
        self.path.write_bytes(text.encode())
        self.write(3.5)
        self.assertEqual(self.steps(), [(2, 1), (3, 2), (3.5, 3)])

    def test_a_failure_loses_no_step(self):
        self.write(1, 2, 3)
        good, second = self.path.read_text(), next(self.folder.glob("*1.vtu"))
        second.unlink()
        second.mkdir()
        self.assertRaisesRegex(hexact.Error, "not a plain file", self.write, 2)
        self.assertEqual(self.path.read_text(), good)
        edited = good.replace('"2"', '"2,5"'), good.replace("/>", "></DataSet>")
        for text in "notes", good[:-30], good[:-5], *edited:
            self.path.write_text(text)
            self.assertRaisesRegex(hexact.Error, "no whole list of time steps", self.write, 4)
            self.assertEqual(self.path.read_text(), text)
        self.assertEqual(len(list(self.folder.iterdir())), 4)
        self.assertRaisesRegex(ValueError, "needs a time", self.space.write_vtu, self.path, np.ones(70))

    @unittest.skipUnless(shutil.which("localedef"), "there is no localedef")
    def test_a_locale_with_a_decimal_comma_changes_nothing(self):
        if subprocess.run(["localedef", "-i", "de_DE", self.folder / "comma"], check=False).returncode > 1:
            self.skipTest("Debian's package locales has its source")
        self.addCleanup(locale.setlocale, locale.LC_NUMERIC, "C")
        with mock.patch.dict(os.environ, LOCPATH=str(self.folder)):
            locale.setlocale(locale.LC_NUMERIC, "comma")
        self.write(0.25, 0.5, 0.375)
        self.assertEqual(self.steps(), [(0.25, 0), (0.375, 1)])
        self.assertIn(b">0.375<", next(self.folder.glob("*1.vtu")).read_bytes())

    @needs_meshio
    def test_meshio_reads_the_time_and_any_number_of_fields(self):
        import meshio

        for cells in (2,), (1, 1), (3, 2), (1, 1, 1), (2, 1, 2):
            space = make_space(cells=cells)
            x, path = space.geometry(), self.folder / "u.vtu"
            space.write_fields(path, {"x": x} | {f"{n} x": n * x[0] for n in range(12)}, time=0.1)
            mesh = meshio.read(path)
            self.assertEqual(mesh.field_data["TimeValue"], 0.1)
            self.assertEqual(mesh.cells[0].data.shape, (np.prod(cells), 4 ** len(cells)))
            assert_allclose(mesh.point_data["x"], mesh.points[:, : 1 if len(cells) == 1 else 3], atol=1e-14)
            for n in range(12):
                assert_allclose(mesh.point_data[f"{n} x"], n * mesh.points[:, :1], atol=1e-13)
