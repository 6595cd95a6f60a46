"""hexact check."""

import unittest

from command import CommandTest, run


class Check(CommandTest):
    def test_ref_has_the_recorded_digests(self):
        done = run("check", "ref")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout.splitlines()[-1], r"^ref +passed +[1-9]\d* +[1-9]\d* +0 ")

    def test_threads_share_the_cases_of_a_device(self):
        (omp,) = [line for line in self.records("info", HEXACT_OMP_HOST="1") if line["backend"] == "omp"]
        if not omp["available"]:
            self.skipTest(omp["reason"])
        device, host = self.records("check", "omp", "cpu", HEXACT_OMP_HOST="1")
        self.assertEqual((device["backend"], device["available"], device["failures"]), ("omp", True, 0))
        self.assertEqual(device["values"], host["values"])
        self.assertGreater(device["values"], device["cases"])

    def test_a_named_back_end_must_be_present(self):
        self.assert_refused(["check", "ref", "abacus"], "abacus")


if __name__ == "__main__":
    unittest.main()
