"""The runtime reads the defaults that `tailrace kit` writes."""

import numpy as np
import pytest
from harness import Job, needs_plugin

pytest.importorskip("tailrace_configurator")
from tailrace_configurator.kit.assemble import make_kit, write_kit
from tailrace_configurator.kit.model import KitJob
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.catalog import SHIPPED, read_profile

pytestmark = needs_plugin("hdf5")


def report_with(profile, folder):
    write_kit(make_kit(profile, KitJob()), folder, replace=False)
    job = Job(folder, ranks=None, env={"TAILRACE_SITE_DEFAULTS": "site-defaults.yaml"})
    job.init("data: {x: double}\nstreams: {out: {write: [x], file: x.h5}}\nreport: report.json")
    job.expose("x", np.float64(1))
    job.finalize()
    assert job.run().stderr == ""
    return job.report()


def test_every_shipped_sites_defaults_load(tmp_path):
    for path in SHIPPED.glob("*.yaml"):
        profile = read_profile(path)
        site = report_with(profile, tmp_path / path.stem)["site"]
        assert (site["name"], site["profile_hash"]) == (path.stem, profile.content_hash())


def test_advice_reaches_a_file_under_an_awkward_mount(tmp_path):
    mount = tmp_path / "a \\ 'b' 1$"
    advice = {"shared_file": [{"stripe_count": 4}]}
    system = {"name": "scratch", "kind": "lustre", "mount": str(mount), "advice": advice}
    profile = Profile.model_validate({"tailrace_profile": 1, "name": "x", "filesystems": [system]})
    notes = report_with(profile, mount / "run")["streams"]["out"]["effective"]["notes"]
    assert notes == {"layout": "a site default: the file is not on Lustre"}
