"""hexact check."""

import unittest

from command import CommandTest, run


class Check(CommandTest):
    def test_ref_has_the_recorded_digests(self):
        result = self.record("check", "ref")
        self.assertEqual((result["backend"], result["available"], result["failures"]), ("ref", True, 0))
        self.assertGreater(result["values"], result["cases"])
        self.assertRegex(run("check", "ref").stdout.splitlines()[-1], r"^ref +passed ")

    def test_threads_share_the_cases_of_a_device(self):
        (omp,) = [line for line in self.records("info", HEXACT_OMP_HOST="1") if line["backend"] == "omp"]
        if not omp["available"]:
            self.skipTest(omp["reason"])
        device, host = self.records("check", "omp", "cpu", HEXACT_OMP_HOST="1")
        self.assertEqual((device["failures"], device["values"]), (0, host["values"]))

    def test_a_named_back_end_must_be_present(self):
        self.assert_refused(["check", "ref", "abacus"], "abacus")


if __name__ == "__main__":
    unittest.main()
