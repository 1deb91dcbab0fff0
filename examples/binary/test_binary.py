import ctypes.util

import h5py
import numpy as np
import pytest
from conformance.readers import vtk
from harness import BUILD, ROOT, launch, needs_plugin
from harness.launch import reader_program
from matplotlib.image import imread

HERE = ROOT / "examples/binary"
pytestmark = needs_plugin("vtkhdf")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("binary")
    launch([BUILD / "bin/binary-stars", HERE / "binary.yaml", 2], folder, 3)
    return folder / "out"


def stars(time):
    return 0.5 * np.outer([1, -1], [np.cos(time), np.sin(time), 0])


def density(box, time):
    """At the middles of its cells."""
    edges = [np.linspace(low, high, 17) for low, high in np.reshape(box["bounds"], (3, 2))]
    z, y, x = np.meshgrid(*[(e[1:] + e[:-1]) / 2 for e in edges[::-1]], indexing="ij")
    squares = [(x - a) ** 2 + (y - b) ** 2 + z**2 for a, b, _ in stars(time)]
    return sum((1 + square / 0.12**2) ** -2.5 for square in squares).ravel()


def test_vtk_finds_the_gas_in_its_place_on_both_levels(out):
    steps = vtk(out / "gas.vtkhdf")
    assert [step["time"] for step in steps] == [0.4, 0.8]
    for step in steps:
        coarse, fine = step["levels"]
        assert len(coarse) == 32 and 8 <= len(fine) < 64
        for box in coarse + fine:
            np.testing.assert_allclose(box["cell"]["density"], density(box, step["time"]), 1e-6)
    with h5py.File(out / "midplane.h5") as file:
        assert file["density"].shape == (2, 1, 64, 64)
        row, column = np.unravel_index(np.argmax(file["density"][1, 0, 32:]), (32, 64))
    np.testing.assert_allclose([column / 16 - 2, row / 16], stars(0.8)[0, :2], atol=1 / 16)


def test_the_picture_shows_the_stars_and_the_dust(out):
    if not ctypes.util.find_library("EGL_mesa"):
        pytest.skip("drawing without a display needs Mesa's EGL library")
    python, env = reader_program("python", needs="vtkmodules")
    launch(["env", "-i", f"PATH={env['PATH']}", python, HERE / "draw.py", out, "a.png"], out)
    pixels = imread(out / "a.png")[..., :3]
    for x, y, _ in stars(0.8):
        red, _, blue = pixels[round(400 - 200 * y), round(400 + 200 * x)]
        assert red > 0.8 and blue < 0.2
    assert 5000 < np.all(pixels == 1, -1).sum() <= 4 * 6000
