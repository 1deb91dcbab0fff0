"""The probe, on a made-up /proc and /sys, with scripts in place of the site's tools."""

import pytest

from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.probe import Machine, probe

LFS = """\
case "$1 $2" in
"df --lazy") echo "pike-OST0000_UUID 10 1 9 10% $LUS[OST:0]
pike-OST0001_UUID 10 1 9 10% $LUS[OST:1] f
filesystem_summary: 20 2 18 10% $LUS" ;;
"pool_list pike.fast") echo "Pool: pike.fast"; echo pike-OST0001_UUID ;;
pool_list*) echo "Pools from pike:"; echo pike.fast ;;
getstripe*) echo "stripe_count: 2 stripe_size: 4194304 pattern: raid0 stripe_offset: -1" ;;
esac
"""
SINFO = """\
if [ "$1" = --version ]; then echo "slurm 23.11.4"; exit; fi
echo "n1 2 32 256000"; echo "n1 2 32 256000"; echo "n2 2 32 256000"; echo "fat 4 32 999000"
"""
CORE = "processor : {0}\nmodel name : Fast\nphysical id : 0\ncore id : {1}\nflags : lm sse2 avx\n\n"


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    lustre = tmp_path / "lus tre"
    mounted = str(lustre).replace(" ", "\\040")
    files = {
        "proc/self/mountinfo": "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "2 1 259:1 / /local rw shared:1 - xfs /dev/nvme0n1 rw\n"
        f"3 1 0:50 / {mounted} rw - lustre mds:/pike rw\n",
        "proc/cpuinfo": "".join(CORE.format(thread, thread // 2) for thread in range(4)),
        "proc/meminfo": "MemTotal:  1048576 kB\n",
        "bin/lfs": "#!/bin/sh\n" + LFS,
        "bin/sinfo": "#!/bin/sh\n" + SINFO,
        "bin/mpiexec": "#!/bin/sh\necho 'mpiexec (OpenRTE) 4.1.4'\n",
        "local/.keep": "",
        "lus tre/.keep": "",
        "sys/dev/block/.keep": "",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
        (tmp_path / name).chmod(0o755)
    (tmp_path / "sys/dev/block/259:1").symlink_to(tmp_path / "sys/block/nvme0n1")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("LUS", str(lustre))
    for name in ("SLURMD_NODENAME", "PBS_JOBID", "CRAY_MPICH_VERSION"):
        monkeypatch.delenv(name, raising=False)
    return lambda: probe(lustre, "pond", Machine(tmp_path))


def test_a_login_node_tells_of_the_cluster_and_not_of_itself(cluster):
    draft = cluster()
    site, pike = draft.profile, draft.profile.filesystems[0]
    assert (site.nodes.count, site.nodes.cores, site.nodes.memory) == (2, 64, 256000 << 20)
    assert (pike.name, pike.kind, pike.osts, pike.flash_osts) == ("pike", "lustre", 2, 1)
    assert (pike.pool("fast").osts, pike.default_layout[0].stripe_size) == (1, 4 << 20)
    assert (site.scheduler.version, site.mpi.version, site.mpi.io) == ("23.11.4", "4.1.4", "ompio")
    assert (site.local_storage, site.spack.target) == (None, None)
    assert "inside a job" in draft.warnings[0]
    assert all(fact.sources for fact in site.facts())


def test_a_compute_node_tells_of_its_disks_and_processor(cluster, monkeypatch):
    monkeypatch.setenv("SLURMD_NODENAME", "n1")
    site = cluster().profile
    assert [(disk.kind, disk.path) for disk in site.local_storage] == [("nvme", "/local")]
    assert (site.nodes.cpu, site.spack.target) == ("Fast", "x86_64")


def test_a_failing_tool_leaves_its_facts_unknown(cluster, tmp_path):
    (tmp_path / "bin/lfs").write_text("#!/bin/sh\nexit 5\n")
    (tmp_path / "bin/sinfo").unlink()
    draft = cluster()
    assert (draft.profile.filesystems[0].osts, draft.profile.nodes.cores) == (None, 2)
    assert "exit status 5" in draft.warnings[0]


def test_this_machine_gives_a_profile_that_reads_back(tailrace, tmp_path):
    ran = tailrace("site", "probe", tmp_path, "--name=here")
    assert Profile.from_yaml(ran.out, "out").origin == "probe"
    assert tailrace("site", "probe", tmp_path / "absent").status == 1
