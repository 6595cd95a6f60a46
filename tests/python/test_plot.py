"""Pictures."""

import importlib.util
import tempfile
import unittest
from pathlib import Path

import numpy as np
from hexact import Context, Mesh, Space, plot
from numpy.testing import assert_allclose
from support import make_space


def pixels(figure):
    """The values, and the two coordinates of their centres."""
    (image,) = figure.axes[0].images
    values, (left, right, low, high) = image.get_array().filled(np.nan), image.get_extent()
    centres = [
        np.linspace(a, b, 2 * n + 1)[1::2] for a, b, n in zip((left, low), (right, high), values.shape[::-1])
    ]
    return values, *np.meshgrid(*centres)


@unittest.skipUnless(importlib.util.find_spec("matplotlib"), "there is no Matplotlib")
class Pictures(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "u.png")

    def test_a_vector_on_a_ring_shows_its_magnitude_and_the_hole(self):
        space = Space(Mesh.box(Context("cpu"), (1, 6)).map("(1 + x) * [cos(pi * y), sin(pi * y)]", 3), 3)
        values, x, y = pixels(plot(space, space.context.array(space.geometry()), self.path))
        radius = np.hypot(x, y)
        clear = abs(abs(radius - 1.5) - 0.5) > 1e-3
        assert_allclose(values[clear], np.where(abs(radius - 1.5) < 0.5, radius, np.nan)[clear])
        self.assertTrue(self.path.read_bytes().startswith(b"\x89PNG"))

    def test_in_3d_it_halves_the_shortest_side(self):
        space = Space(Mesh.box(Context("cpu"), (2, 1, 2), periodic=[True]).map("[8 * x, y / 2, z]"), 1)
        _, y, z = space.geometry()
        figure = plot(space, y - z, self.path)
        values, across, up = pixels(figure)
        assert_allclose(values, 0.25 - up, atol=1e-14)
        self.assertEqual((figure.axes[0].get_ylabel(), round(across.max())), ("z", 8))

    def test_other_keywords_go_to_matplotlib(self):
        space = make_space()
        (image,) = plot(space, space.geometry()[0], self.path, cmap="RdBu", vmin=-2, vmax=2).axes[0].images
        self.assertEqual((image.get_cmap().name, image.get_clim()), ("RdBu", (-2, 2)))

    def test_in_1d_it_is_a_line_and_may_join_other_lines(self):
        space = make_space(cells=(3,))
        (axes,) = plot(space, np.ones(space.nodes), self.path).axes
        plot(space, space.geometry()[0] ** 3, axes=axes)
        x, u = axes.lines[1].get_data()
        assert_allclose(u, x**3, atol=1e-14)
