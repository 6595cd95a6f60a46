"""The module cuda with its real compiler, on the machines that mock_cuda.c makes up.

Usage: test_cuda_driver.py MOCK HEXACT CONFORMANCE
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MOCK, HEXACT, CONFORMANCE = (sys.argv.pop(1) for _ in range(3))
CUDA_11_7 = {"MOCK_OLDEST": 35, "MOCK_NEWEST": 87}
CUDA_12_4 = {"MOCK_OLDEST": 50, "MOCK_NEWEST": 90}
CUDA_13 = {"MOCK_OLDEST": 75, "MOCK_NEWEST": 121}
NOT_INITIALIZED, STUB_LIBRARY, NO_DEVICE, INVALID_IMAGE, DRIVER_MISMATCH = 3, 34, 100, 200, 803


class Machine(unittest.TestCase):
    def launch(self, *command, **machine):
        """With an empty cache."""
        settings = {"MOCK_GPU": 90, "MOCK_DRIVER": 99, "CUDA_FORCE_PTX_JIT": 0, **CUDA_13, **machine}
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "log")
            log.touch()
            settings.update(LD_PRELOAD=MOCK, MOCK_LOG=log, HEXACT_CACHE_DIR=folder, HEXACT_BACKEND="auto")
            environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
            done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
            self.log = log.read_text()
        return done

    def description(self, *loader, **machine):
        cuda = json.loads(self.launch(*loader, HEXACT, "info", "--json", **machine).stdout.splitlines()[0])
        self.assertTrue(cuda["available"], cuda["reason"])
        return cuda["description"]

    def auto_warns(self, **machine):
        done = self.launch(HEXACT, "solve", "box:2", "--json", **machine)
        self.assertEqual(done.returncode, 0, done.stderr)
        result = json.loads(done.stdout)
        self.assertNotEqual(result["backend"], "cuda")
        warning = "".join(text for text in result["warnings"] if "cuda" in text)
        self.assertIn(warning, done.stderr)
        return warning


class Compiler(Machine):
    def test_a_known_gpu_gets_machine_code(self):
        self.assertIn("(sm_90)", self.description())
        self.assertEqual(set(self.log.splitlines()), {"machine code", "launched to overlap"})

    def test_a_later_gpu_gets_ptx(self):
        for machine in (
            {"MOCK_GPU": 120, **CUDA_12_4},
            {"MOCK_GPU": 140},
            {"MOCK_GPU": 100, "CUDA_FORCE_PTX_JIT": 1},
        ):
            with self.subTest(**machine):
                self.assertIn("(compute_90)", self.description(**machine))
                self.assertIn(".target sm_90\n", self.log)
                self.assertIn("griddepcontrol.wait", self.log)
                self.assertIn("launched to overlap", self.log)

    def test_kernels_that_cannot_wait_do_not_overlap(self):
        self.assertIn("(compute_87)", self.description(**CUDA_11_7))
        self.assertNotIn("griddepcontrol.wait", self.log)
        self.assertEqual(set(re.findall("launched.*", self.log)), {"launched in turn"})

    def test_nvrtc_needs_no_entry_in_the_loaders_cache(self):
        """As from a wheel. Libraries that only the cache leads to are preloaded, but for NVRTC's builtins."""
        libraries = subprocess.run(["ldd", HEXACT], capture_output=True, text=True, check=True).stdout
        (loader,) = re.findall(r"(?m)^\s+(/\S+/ld-\S+)", libraries)
        preload = ":".join(re.findall(r"=> (/\S+)", libraries))
        self.description(loader, "--inhibit-cache", "--preload", preload, LD_LIBRARY_PATH="")


class Auto(Machine):
    def test_it_names_a_gpu_that_nvrtc_has_dropped(self):
        self.assertRegex(self.auto_warns(MOCK_GPU=70), r"Mock GPU is sm_70, .*NVRTC \d+\.\d.* with CUDA \d+")

    def test_it_warns_of_any_gpu_that_it_passes_over(self):
        for machine, cause in (
            ({"MOCK_GPU": 61, **CUDA_12_4}, "Mock GPU is sm_61; the least is sm_70"),
            ({"MOCK_INIT": DRIVER_MISMATCH}, "cuInit: a mock error"),
            ({"MOCK_INIT": NOT_INITIALIZED}, "a fork of a process that has used CUDA"),
            ({"MOCK_INIT": STUB_LIBRARY}, "a toolkit's stub"),
            ({"MOCK_DRIVER": 10, "MOCK_LOAD": INVALID_IMAGE}, "driver 10.0.* later CUDA; update it"),
            ({"MOCK_FUSES": 1}, r"Mock GPU .* fails the probe: a b \+ c in f64"),
        ):
            with self.subTest(**machine):
                self.assertRegex(self.auto_warns(**machine), cause)

    def test_a_module_that_does_not_load_matters_where_there_is_a_gpu(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libhexact_cuda.so").touch()
            self.assertIn("libhexact_cuda.so", self.auto_warns(HEXACT_MODULE_DIR=folder))
            self.assertEqual(self.auto_warns(HEXACT_MODULE_DIR=folder, MOCK_GPU=0), "")

    def test_a_gpu_that_is_hidden_or_absent_is_no_news(self):
        self.assertEqual(self.auto_warns(MOCK_INIT=NO_DEVICE), "")
        self.assertEqual(self.auto_warns(MOCK_INIT=STUB_LIBRARY, MOCK_GPU=0), "")


class Checks(Machine):
    def test_a_failed_probe_is_a_failure(self):
        for machine in {"MOCK_FUSES": 1}, {"MOCK_LOAD": INVALID_IMAGE}:
            with self.subTest(**machine):
                self.assertEqual(self.launch(CONFORMANCE, "cuda", **machine).returncode, 1)
                done = self.launch(HEXACT, "check", "cuda", **machine)
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stdout, r"(?m)^cuda +FAILED")
                self.assertIn("fails the probe", done.stderr)

    def test_a_gpu_that_is_not_supported_is_skipped(self):
        self.assertEqual(self.launch(CONFORMANCE, "cuda", MOCK_GPU=70).returncode, 77)


if __name__ == "__main__":
    unittest.main()
