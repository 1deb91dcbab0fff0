"""Builds from plain CMake, as sites make them."""

import pytest
from harness import ROOT, launch, needs_plugin


def configure(folder, env, *options, **how):
    plain = ["-GNinja", "-DBUILD_TESTING=OFF", "-DCMAKE_INSTALL_LIBDIR=lib"]
    command = ["cmake", "-S", ROOT, "-B", "build", *plain, *options]
    return launch(command, folder, env=env, timeout=600, **how)


@pytest.mark.large
def test_a_serial_hdf5_stops_the_configuration(outside, tmp_path):
    """Pitfall P3."""
    (tmp_path / "FindHDF5.cmake").write_text(
        "set(HDF5_FOUND ON)\nset(HDF5_IS_PARALLEL OFF)\nset(HDF5_INCLUDE_DIRS /serial/include)\n"
    )
    others = [path.parent.name.upper() for path in ROOT.glob("plugins/*/options.c")]
    options = [f"-DTAILRACE_PLUGIN_{name}={'ON' if name == 'HDF5' else 'OFF'}" for name in others]
    result = configure(tmp_path, outside, f"-DCMAKE_MODULE_PATH={tmp_path}", *options, check=False)
    message = " ".join(result.stderr.split())
    assert result.returncode != 0 and "built with MPI, not the one in /serial/include" in message


@pytest.mark.large
@needs_plugin("hdf5")
def test_static_plugins_and_site_defaults_are_installed(outside, tmp_path):
    (tmp_path / "lab.yaml").write_text("{tailrace_defaults: 1, site: lab}")
    options = ["-DTAILRACE_STATIC_PLUGINS=ON", f"-DTAILRACE_SITE_DEFAULTS={tmp_path}/lab.yaml"]
    configure(tmp_path, outside, *options, "-DCMAKE_C_FLAGS_RELEASE=", "-DCMAKE_CXX_FLAGS_RELEASE=")
    launch(["cmake", "--build", "build", "-j2"], tmp_path, env=outside, timeout=1800)
    launch(["cmake", "--install", "build", "--prefix", "prefix"], tmp_path, env=outside)
    assert not list(tmp_path.glob("prefix/lib/tailrace/libtailrace_hdf5.so"))
    printed = launch([tmp_path / "prefix/bin/tailrace-doctor"], tmp_path, 2, env=outside).stdout
    assert "hdf5: 48 x 80 values verified" in printed and "lab, from" in printed


def test_all_missing_libraries_are_named_with_a_remedy(outside, tmp_path):
    (tmp_path / "libxxhash.pc").write_text("Name: xxHash\nDescription: none\nVersion: 0.7\n")
    too_old = {"PKG_CONFIG_PATH": str(tmp_path)}
    options = ["-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", "-DPKG_CONFIG_USE_CMAKE_PREFIX_PATH=OFF"]
    options += ["-DCMAKE_CXX_COMPILER="]
    result = configure(tmp_path, outside | too_old, *options, check=False)
    message = " ".join(result.stderr.split())
    assert "cannot find: MPI 3, libxxhash>=0.8. " in message
    assert result.returncode != 0 and "apt install" in message
