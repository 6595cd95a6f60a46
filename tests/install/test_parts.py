"""An optional part that is there but does not fit is left out, with its cause, and the rest is built."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]


def rocm(prefix, headers=None, library=None):
    """The files of a ROCm of these major versions."""
    files = {f"{prefix}/lib/libamdhip64.so.{library}.3": ""} if library else {}
    if headers:
        version = f"#define HIP_VERSION_MAJOR {headers}\n#define HIP_VERSION_MINOR 3\n"
        files |= {f"{prefix}/include/hip/hip_version.h": version, f"{prefix}/include/hip/hiprtc.h": ""}
    return files


class Parts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    def configure(self, files=(), **settings):
        """What CMake prints. One build folder serves all, with these settings and its last finds forgotten."""
        for name in files:
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(files[name])
            if ".so." in name:
                path.with_name("libamdhip64.so").symlink_to(path)
        settings = {"HEXACT_TESTS": "OFF", "HEXACT_OMP_GPUS": "none", "ROCM_PATH": "", **settings}
        command = ["cmake", "-S", ROOT, "-B", self.folder / "build"]
        command += [f"-U{name}*" for name in ("HIP", "CUDA_", "METIS")]
        command += [f"-D{name}={value}" for name, value in settings.items()]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_omp_leaves_out_the_gpus_that_it_cannot_link_for(self):
        """Clang 19 does not know the first two, and has no runtime for the third."""
        unknown = ["gfx950", "sm_120", "gfx1201"]
        report = self.configure(HEXACT_OMP_GPUS=";".join([*unknown, "gfx90a"]))
        if "hexact omp: on" not in report:
            self.skipTest("there is no Clang 19")
        self.assertEqual(re.findall(r"hexact omp-(gfx\w+|sm_\w+): OFF", report), unknown)
        rules = [
            *self.folder.glob("build/build.ninja"),
            *self.folder.glob("build/src/omp_target/**/build.make"),
        ]
        commands = "".join(path.read_text() for path in rules)
        self.assertEqual(set(re.findall(r"--offload-arch=(\w+)", commands)), {"gfx90a"})

    def test_hip_takes_the_library_of_its_headers(self):
        files = rocm("runtime", library=7) | rocm("whole", headers=6, library=6)
        with mock.patch.dict(os.environ, CONDA_PREFIX=str(self.folder / "whole")):
            report = self.configure(files, ROCM_PATH=self.folder / "runtime")
        self.assertIn(f"HIP 6.3 from {self.folder}/whole/lib/libamdhip64.so.6.3", report)

    def test_hip_refuses_a_library_of_another_release(self):
        report = self.configure(rocm("mixed", headers=6, library=5), ROCM_PATH=self.folder / "mixed")
        self.assertRegex(report, r"hexact hip: OFF, needs .* not 6\.3 in .*\.so\.5\.3")

    def test_libraries_that_are_too_old(self):
        files = {"old/cuda.h": "#define CUDA_VERSION 11020\n", "old/metis.h": "#error METIS 4\n"}
        report = self.configure(
            files, CUDA_INCLUDE_DIR=self.folder / "old", METIS_INCLUDE_DIR=self.folder / "old"
        )
        self.assertRegex(report, r"hexact cuda: OFF, needs .*11\.8 or later")
        self.assertRegex(report, r"hexact mpi: OFF, needs .*METIS 5")


if __name__ == "__main__":
    unittest.main()
