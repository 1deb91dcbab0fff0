import pytest
from harness import has_plugin


@pytest.fixture(autouse=True)
def needs_hdf5():
    if not has_plugin("hdf5"):
        pytest.skip("the hdf5 plugin is not built")
