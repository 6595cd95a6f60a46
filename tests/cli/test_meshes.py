"""Other projects' Gmsh files, against the figures in HEXACT_MESH_DIR/expected.tsv.

Its columns are file, options ("-" for none), elements, dofs, volume and integral, all for a solve at degree 3.
"""

import csv
import os
import sys
import tempfile
import unittest
from pathlib import Path

from command import SANITIZED, CommandTest

FOLDER = os.environ.get("HEXACT_MESH_DIR")
SKIPPED = 77

# The divergence theorem, for a cubic field and for the position. Neither crosses the seam of a sector.
DIVERGENCE = """
w = position * (1 + x + y * z)
integral source: div(w)
integral flux on boundary: dot(w, normal)
integral volume on boundary: dot(position, normal) / dim
integral size: abs(div(w))
"""


def read_rows():
    with open(Path(FOLDER, "expected.tsv"), encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def is_large(row):
    return int(row["dofs"]) > 50_000


class RealMeshes(CommandTest):
    def check_row(self, row, precond):
        options = [] if row["options"] == "-" else row["options"].split()
        arguments = ["solve", Path(FOLDER, row["file"]), "--precond", precond, *options]
        if SANITIZED and is_large(row):
            rough = self.record(*arguments, "--degree", 1, "--rtol", 0.5)
            self.assertEqual(rough["elements"], int(row["elements"]))
            return
        result = self.record(*arguments, "--degree", 3, "--rtol", 1e-12)
        self.assertEqual((result["elements"], result["dofs"]), (int(row["elements"]), int(row["dofs"])))
        self.assert_close(result["volume"], float(row["volume"]), 1e-8)
        self.assert_close(result["integral"], float(row["integral"]), 1e-8)

    def test_every_row(self):
        rows = read_rows()
        self.assertGreater(len(rows), 0)
        for row in rows:
            for precond in ["multigrid"] if is_large(row) else ["jacobi", "multigrid"]:
                with self.subTest(file=row["file"], precond=precond):
                    self.check_row(row, precond)

    def test_tetrahedra(self):
        result = self.warned(Path(FOLDER, "mfem-nested_cubes.msh"), "--degree", 2)
        self.assertEqual(result["elements"], 4 * 520)
        self.assert_close(result["volume"], 1, 1e-12)
        self.assert_close(result["integral"], 0.020168, 1e-3)  # that of any mesh of the unit cube

    def test_the_divergence_theorem(self):
        rows = [row for row in read_rows() if not (SANITIZED and is_large(row))]
        self.assertGreater(len(rows), 0)
        with tempfile.NamedTemporaryFile("w", suffix=".form") as form:
            print(DIVERGENCE, file=form, flush=True)
            for row in rows:
                if "periodic-square" in row["file"]:  # it has no boundary
                    continue
                with self.subTest(file=row["file"]):
                    out = self.record("solve", Path(FOLDER, row["file"]), "--form", form.name, "--degree", 3)[
                        "outputs"
                    ]
                    self.assert_close(out["volume"], float(row["volume"]), 1e-8)
                    self.assertAlmostEqual(out["flux"], out["source"], delta=1e-8 * out["size"])


if __name__ == "__main__":
    if not FOLDER:
        print("skipped: HEXACT_MESH_DIR does not name a folder of meshes")
        sys.exit(SKIPPED)
    unittest.main()
