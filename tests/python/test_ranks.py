"""MPI, through mpi4py."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from numpy.testing import assert_allclose


@unittest.skipUnless(
    "MPIEXEC" in os.environ and importlib.util.find_spec("mpi4py"), "there is no MPI or mpi4py"
)
class Ranks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """One run, which moves from 2 ranks to 5 and then to 1. ranks.py compares its bits with a serial run's."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        script = [sys.executable, "-B", "-m", "mpi4py", Path(__file__).with_name("ranks.py"), cls.folder]
        for ranks in "2", "5", "1":
            subprocess.run([os.environ["MPIEXEC"], "-n", ranks, *script], check=True, timeout=300)
        cls.steps = [step.attrib for step in ElementTree.parse(cls.folder / "run.pvd").iter("DataSet")]

    def test_the_series_goes_on_across_the_runs(self):
        expected = [(n / 4, f"run_00000{n}.{'pvtu' if n < 4 else 'vtu'}") for n in range(6)]
        self.assertEqual([(float(step["timestep"]), step["file"]) for step in self.steps], expected)

    @unittest.skipUnless(importlib.util.find_spec("vtkmodules"), "there is no VTK")
    def test_vtk_finds_the_time_and_the_vectors_of_each_step(self):
        from vtkmodules.util.numpy_support import vtk_to_numpy
        from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
        from vtkmodules.vtkIOXML import vtkXMLPUnstructuredGridReader, vtkXMLUnstructuredGridReader

        for step in self.steps:
            reader = (
                vtkXMLPUnstructuredGridReader if "pvtu" in step["file"] else vtkXMLUnstructuredGridReader
            )()
            reader.SetFileName(str(self.folder / step["file"]))
            reader.Update()
            self.assertEqual(
                reader.GetOutputInformation(0).Get(Pipeline.TIME_STEPS()), (float(step["timestep"]),)
            )
            grid = reader.GetOutput()
            self.assertEqual(grid.GetNumberOfCells(), 4)
            x = vtk_to_numpy(grid.GetPointData().GetArray("x"))
            assert_allclose(x, vtk_to_numpy(grid.GetPoints().GetData()), atol=1e-14)
