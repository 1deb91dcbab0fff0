import h5py
import numpy as np
import pytest
from harness import BUILD, ROOT, launch, needs_plugin

PROGRAM = BUILD / "bin/orbits"


@needs_plugin("hdf5")
@pytest.mark.skipif(not PROGRAM.exists(), reason="needs a C++ compiler")
def test_the_tracks_are_circles_across_a_restart(tmp_path):
    strategy = ROOT / "examples/cpp/orbits.yaml"
    launch([PROGRAM, strategy, 11, 60], tmp_path, 3)
    second = launch([PROGRAM, strategy, 11, 80], tmp_path, 2)
    assert "restored" in second.stderr
    with h5py.File(tmp_path / "out/tracks.h5") as file:
        assert list(file["step"]) == list(range(10, 81, 10))
        assert list(file["id"]) == list(range(11))
        radius = 1 + np.arange(11) / 11
        angle = np.arange(11) + np.outer(file["step"][:] * 0.01, radius**-1.5)
        circles = np.stack([radius * np.cos(angle), radius * np.sin(angle), 0 * angle], -1)
        np.testing.assert_allclose(file["position"], circles, atol=1e-4)
