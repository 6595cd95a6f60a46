"""What succeeds, but perhaps not as it was meant, is said on standard error and in the report."""

import unittest

from command import CommandTest


class Warnings(CommandTest):
    def test_a_sound_solve_has_none(self):
        for precision in "f64", "f32":
            self.assertEqual(self.warned("box:4x4x4", "--precision", precision)["warnings"], [])

    def test_a_true_residual_far_above_the_tolerance(self):
        result = self.warned("box:300", "--precision", "f32")
        self.assertTrue(result["converged"])
        self.assertGreater(result["residual"], 100 * 1e-5)
        (text,) = result["warnings"]
        self.assertIn(f"the true residual, {result['residual']:.2g}, is far above the tolerance, 1e-05", text)


if __name__ == "__main__":
    unittest.main()
