"""hexact bench: what it reports, never how fast it is."""

import unittest

from command import CommandTest, run


class Bench(CommandTest):
    def bench(self, line):
        return self.records("bench", *line.split())

    def assert_traffic(self, result, compulsory_bytes, prefix=""):
        rate = result[prefix + "gbytes_per_second"]
        self.assert_close(rate * 1e9 * result[prefix + "seconds"], compulsory_bytes, 1e-3)
        self.assert_close(result[prefix + "fraction_of_copy"], rate / result["copy_gbytes_per_second"], 1e-3)
        self.assertRegex(result[prefix + "digest"], "^[0-9a-f]{16}$")

    def test_operators(self):
        digests = set()
        for number in range(1, 7):
            components = 3 if number % 2 == 0 else 1
            (result,) = self.bench(f"bp{number} --degree 2 --dofs {components * 7**3}")
            self.assertEqual((result["work"], result["degree"]), (f"bp{number}", 2))
            self.assertEqual((result["elements"], result["dofs"]), (27, components * 7**3))
            self.assert_traffic(result, 8 * (2 * result["dofs"] + 3 * 4**3))
            self.assert_close(result["apply_gdofs"], 1e-9 * result["dofs"] / result["seconds"], 1e-3)
            self.assertGreater(result["cg_gdofs"], 0)
            self.assertEqual(result["strategy"], result["candidate"].split(":")[0])
            digests.add(result["digest"])
        self.assertEqual(len(digests), 6)

    def test_sizes_are_close_to_the_request(self):
        results = self.bench("bp5 --degree 1,4,7 --dofs 2e4 --dim 2 --mesh curved --precision f32")
        self.assertEqual([result["degree"] for result in results], [1, 4, 7])
        for result in results:
            self.assert_close(result["dofs"], 2e4, 0.03)
            self.assert_traffic(result, 4 * 4 * result["dofs"])

    def test_one_element(self):
        for result in self.bench("bp1 --degree 1,2 --dofs 1 --dim 1 --precision f32"):
            self.assertEqual(result["elements"], 1)
            self.assertGreater(result["cg_gdofs"], 0)

    def test_bases(self):
        for work, directions in (("interp", 1), ("grad", 2)):
            (result,) = self.bench(f"{work} --dim 2 --components 2 --dofs 320")
            self.assertEqual((result["elements"], result["dofs"]), (10, 320))
            for prefix in ("", "transposed_"):
                self.assert_traffic(result, 8 * (320 + directions * 2 * 10 * 5**2), prefix)

    def test_both_forms_of_convection_have_one_digest(self):
        for options, size, arrays in (("", 8, 5), ("--mesh curved --precision f32", 4, 8)):
            (stored,), (recomputed,) = (
                self.bench(f"{work} --degree 4 --dofs 1000 {options}")
                for work in ("convect", "convect-space")
            )
            self.assertEqual((stored["dofs"], stored["digest"]), (1000, recomputed["digest"]))
            self.assert_traffic(stored, size * 15 * 1000)
            self.assert_traffic(recomputed, size * arrays * 1000)

    def test_dot_for_programs_and_for_people(self):
        (result,) = self.bench("dot --dofs 3e3 --components 3")
        self.assertEqual((result["dofs"], result["strategy"]), (3000, None))
        self.assert_traffic(result, 8 * 2 * 3000)
        self.assertIn(result["digest"], run("bench", "dot", "--dofs", 3000, "--components", 3).stdout)

    def test_assembly(self):
        for basis, read in (("tensor", 3 * 4**3), ("dense", 27 * 6 * 4**3)):
            (result,) = self.bench(f"assemble --degree 2 --dofs {7**3} --basis {basis}")
            self.assertEqual((result["basis"], result["elements"]), (basis, 27))
            self.assert_traffic(result, 8 * (27**3 + read))
            self.assert_close(result["gentries"], 1e-9 * 27**3 / result["seconds"], 1e-3)

    def test_solids(self):
        digests = set()
        for work, vectors in (("elasticity", 2), ("neo-residual", 2), ("neo-jacobian", 3)):
            for mesh, coordinates in (("straight", 3 * 4**3), ("curved", 3 * 7**3)):
                (result,) = self.bench(f"{work} --degree 2 --dofs {3 * 7**3} --mesh {mesh}")
                self.assertEqual((result["mesh"], result["elements"], result["dofs"]), (mesh, 27, 3 * 7**3))
                self.assert_traffic(result, 8 * (vectors * result["dofs"] + coordinates))
                self.assert_close(result["apply_gdofs"], 1e-9 * result["dofs"] / result["seconds"], 1e-3)
                digests.add(result["digest"])
        self.assertEqual(len(digests), 6)

    def test_tetrahedra(self):
        results = self.bench(f"dense-apply --degree 2,3,6 --dofs {7**3} --precision f32")
        for result, cells, points in zip(results, (27, 8, 1), (14, 24, 126), strict=True):
            self.assertEqual((result["elements"], result["dofs"]), (6 * cells, 7**3))
            self.assert_traffic(result, 4 * (2 * 7**3 + 6 * result["elements"] * points))
            self.assert_close(result["apply_gdofs"], 1e-9 * 7**3 / result["seconds"], 1e-3)

    def test_strategies_share_one_digest(self):
        listed = self.bench("grad --dofs 1000 --strategy point,slab:1")
        every = self.bench("grad --dofs 1000 --strategy all")
        self.assertEqual(len(listed), 2)
        self.assertGreater(len(every), 0)
        self.assertEqual(len({(r["digest"], r["transposed_digest"]) for r in listed + every}), 1)

    def test_bad_input(self):
        for line, cause in [
            ("", "WORK"),
            ("bp7", "'bp7'"),
            ("bp1 --degree 3,,5", "--degree"),
            ("bp1 --degree 3,16", "'16'"),
            ("bp1 --dofs 0", "--dofs"),
            ("bp1 --dofs 2M", "'2M'"),
            ("bp1 --dofs 1e30", "'1e30'"),
            ("bp1 --dim 4", "--dim"),
            ("bp1 --mesh bent", "straight or curved"),
            ("bp1 --components 2", "--components 1"),
            ("bp1 --strategy slab,fastest", "fastest"),
            ("bp3 --basis dense", "--basis tensor"),
            ("convect --dim 2", "--dim 3"),
            ("elasticity --dim 2", "--dim 3"),
            ("neo-jacobian --components 1", "--components 3"),
        ]:
            self.assert_refused(["bench", *line.split()], cause)


if __name__ == "__main__":
    unittest.main()
