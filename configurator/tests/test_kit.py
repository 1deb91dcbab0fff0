"""Kits. Job scripts really run, with stand-ins for the site's commands that record their calls."""

import io
import json
import os
import random
import subprocess
import sys
import tarfile
import time
import tomllib

import pytest
import yaml
from strategies import stream

from tailrace_configurator.kit.assemble import make_kit, write_kit
from tailrace_configurator.kit.model import KitJob
from tailrace_configurator.kit.shell import expanding, literal
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.sites.catalog import SHIPPED, read_profile

SITES = sorted(path.stem for path in SHIPPED.glob("*.yaml"))
AWKWARD = "a b'\"`touch x`$(touch x)\\;{{ BASE }} #: \u201cé"
RECORDER = f"""#!{sys.executable} -IS
import json, os, sys
call = {{"argv": [os.path.basename(sys.argv[0]), *sys.argv[1:]], "env": dict(os.environ)}}
with open(os.environ["CALLS"], "a") as file:
    print(json.dumps(call | {{"cwd": os.getcwd()}}), file=file)
"""


def shipped(name):
    return read_profile(SHIPPED / f"{name}.yaml")


def profile(**facts):
    scheduler = {"kind": "slurm", "launcher": "srun"}
    base = {"tailrace_profile": 1, "name": "x", "nodes": {"cores": 8}, "scheduler": scheduler}
    return Profile.model_validate(base | facts)


def texts(site, **job):
    return {file.name: file.text for file in make_kit(site, KitJob(**job)).files}


@pytest.fixture
def submit(tmp_path):
    """Run a site's job.sh as a job of two nodes. Gives the process and the calls that it made."""
    kit, tools, calls = tmp_path / "kit", tmp_path / "bin", tmp_path / "calls"
    for path in (
        *(tools / name for name in ("srun", "mpiexec", "module", "lfs")),
        *(kit / "tailrace.sif", kit / "view/bin/tailrace-doctor"),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(RECORDER)
        path.chmod(0o755)
    (tmp_path / "nodes").write_text("a\na\nb\nb\n")

    def run(site, job=None, **variables):
        write_kit(make_kit(site, KitJob(**job or {})), kit, replace=True)
        calls.write_text("")
        env = {
            "PATH": f"{tools}:{os.defpath}",
            "CALLS": str(calls),
            "USER": "ada",
            "LANG": "C.UTF-8",
        }
        env |= {"SLURM_JOB_NUM_NODES": "2", "PBS_NODEFILE": str(tmp_path / "nodes")}
        env |= {name: str(value) for name, value in variables.items()}
        ran = subprocess.run(
            ["bash", "job.sh"], cwd=kit, env=env, capture_output=True, text=True, timeout=60
        )
        return ran, [json.loads(line) for line in calls.read_text().splitlines()]

    return run


def test_every_sites_script_passes_shellcheck(tmp_path):
    for name in SITES:
        write_kit(make_kit(shipped(name), KitJob()), tmp_path / name, replace=False)
    ran = subprocess.run(["shellcheck", *tmp_path.glob("*/job.sh")], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


def test_frontier_asks_for_its_drives_and_runs_the_image(submit, tmp_path):
    site, run = shipped("frontier"), tmp_path / "run"
    job = {"nodes": 2, "time": "90min", "account": "abc123", "file_size": "2TB"}
    lines = texts(site, **job)["job.sh"].splitlines()
    assert {"#SBATCH -C nvme", "#SBATCH --time=01:30:00", "#SBATCH -A abc123"} <= set(lines)
    ran, calls = submit(site, job, KIT_RUN_DIR=run)
    assert ran.returncode == 0, ran.stderr
    launch = ["srun", "-n", "112", "--ntasks-per-node=56", "apptainer", "exec"]
    launch.append(str(tmp_path / "kit/tailrace.sif"))
    assert [call["argv"] for call in calls] == [
        ["lfs", "setstripe", "-c", "16", "-S", "16M", "-p", "capacity", str(run)],
        ["module", "load", "olcf-container-tools"],
        ["module", "load", "apptainer-enable-mpi"],
        [*launch, "tailrace-doctor", "--quick"],
        [*launch, "heat", "/tailrace/share/tailrace/examples/heat/strategies/history.yaml"],
    ]
    assert calls[-1]["cwd"] == str(run)
    assert calls[-1]["env"]["APPTAINER_BIND"] == f"{run},{tmp_path}/kit,/mnt/bb/ada"


def test_the_image_sees_a_strategy_elsewhere_and_a_kit_behind_a_link(submit, tmp_path):
    (tmp_path / "case").mkdir()
    (tmp_path / "case/io.yaml").touch()
    (tmp_path / "link").symlink_to("kit")
    places = {"KIT_RUN_DIR": tmp_path / "run", "SLURM_SUBMIT_DIR": tmp_path / "link"}
    _, calls = submit(shipped("frontier"), {"strategy": "../case/io.yaml"}, **places)
    assert calls[-1]["env"]["TAILRACE_STRATEGY"] == f"{tmp_path}/case/io.yaml"
    bound = calls[-1]["env"]["APPTAINER_BIND"].split(",")
    assert {f"{tmp_path}/kit", f"{tmp_path}/case"} <= set(bound)


def test_a_file_system_without_locks_turns_hdf5s_off(submit, tmp_path):
    site = profile(filesystems=[{"name": "work", "kind": "nfs", "locking": False}])
    _, calls = submit(site, KIT_RUN_DIR=tmp_path)
    assert calls[-1]["env"]["HDF5_USE_FILE_LOCKING"] == "FALSE"


def test_spack_is_not_sent_to_find_an_mpi_that_it_cannot_detect():
    files = texts(profile(mpi={"family": "cray-mpich"}))
    assert "external find hdf5\n" in files["README.md"]
    assert "find cray-mpich" not in "".join(files.values())
    assert "{spec: cray-mpich@VERSION" in files["README.md"]


def test_polaris_counts_its_nodes_and_skips_unset_library_paths(submit, tmp_path):
    _, calls = submit(shipped("polaris"), KIT_RUN_DIR=tmp_path, CRAY_LD_LIBRARY_PATH="/cray")
    hosts = str(tmp_path / "nodes")
    assert calls[-1]["argv"][:7] == ["mpiexec", "-n", "64", "-ppn", "32", "--hostfile", hosts]
    assert calls[-1]["env"]["APPTAINERENV_LD_LIBRARY_PATH"] == "/cray:/opt/cray/pe/pals/1.2.12/lib"
    assert "lfs" not in [call["argv"][0] for call in calls], "an existing directory is left alone"


def test_lumi_runs_singularity_and_keeps_its_modules_binds(submit, tmp_path):
    _, calls = submit(shipped("lumi"), KIT_RUN_DIR=tmp_path)
    assert "--mpi=pmi2" in calls[-1]["argv"]
    assert not any("singularity-bindings" in call["argv"] for call in calls)
    job = {"launch": "host-mpi"}
    _, calls = submit(shipped("lumi"), job, KIT_RUN_DIR=tmp_path, SINGULARITY_BIND="/opt/cray")
    assert calls[-1]["argv"][4:6] == ["singularity", "exec"]
    assert calls[-1]["env"]["SINGULARITY_BIND"].startswith(f"/opt/cray,{tmp_path},")


@pytest.mark.parametrize(("name", "nodes"), [("perlmutter", 1), ("aurora", 2)])
def test_a_site_without_a_usable_image_runs_the_installation(submit, tmp_path, name, nodes):
    ran, calls = submit(shipped(name), {"nodes": nodes, "directory": str(tmp_path)})
    assert ran.returncode == 0, ran.stderr
    assert not any("sif" in word for word in calls[-1]["argv"])
    assert calls[-1]["env"]["PATH"].startswith(f"{tmp_path}/kit/view/bin:")
    assert "runs Spack's installation" in texts(shipped(name), nodes=nodes)["README.md"]


@pytest.mark.parametrize(
    ("site", "job", "blanks"),
    [
        (shipped("archer2"), {}, ["KIT_RUN_DIR", "KIT_CONTAINER_OPTIONS"]),
        (shipped("leonardo"), {}, ["KIT_LAUNCH"]),
        (profile(nodes={}), {"directory": "/run"}, ["KIT_RANKS_PER_NODE"]),
        (profile(local_storage=[{"kind": "ssd"}]), {"directory": "/run"}, ["TAILRACE_LOCAL_DIR"]),
    ],
)
def test_blanks_stop_the_script_before_it_does_anything(submit, site, job, blanks):
    ran, calls = submit(site, job)
    assert (ran.returncode, calls) == (1, [])
    assert [line.split()[3].rstrip(":") for line in ran.stderr.splitlines()] == blanks


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ({"osts": 4}, ["-c", "4", "-S", "1M"]),
        ({"osts": 48}, ["-c", "6", "-S", "1M"]),
        ({"advice": {"shared_file": [{"stripe_count": "all"}]}}, ["-c", "-1", "-S", "1M"]),
        ({"advice": {"shared_file": [{"stripe_count": "inherit"}]}}, None),
        ({"user_striping": False}, None),
        ({"kind": "gpfs"}, None),
    ],
)
def test_a_new_directory_is_striped_as_the_profile_allows(submit, tmp_path, system, expected):
    site = profile(filesystems=[{"name": "s", "kind": "lustre"} | system])
    _, calls = submit(site, {"nodes": 6}, KIT_RUN_DIR=tmp_path / "run")
    striping = [call["argv"][2:-1] for call in calls if call["argv"][0] == "lfs"]
    assert striping == ([expected] if expected else [])
    assert (tmp_path / "run").is_dir()


def test_awkward_text_arrives_unchanged_in_every_language(submit, tmp_path):
    launch = {"name": "a", "mpi": "host", "modules": [AWKWARD], "launcher_arguments": [AWKWARD]}
    site = profile(
        title=AWKWARD,
        mpi={"family": "mpich", "environment": {"NOTE": f"$USER {AWKWARD}"}},
        container={"runtime": "apptainer", "launches": [launch | {"missing": [AWKWARD]}]},
        spack={"compiler": AWKWARD, "externals": {"hdf5": {"spec": "hdf5", "modules": [AWKWARD]}}},
    )
    job = {"command": [AWKWARD, "$HOME", "", "~", "a\nb"]}
    ran, calls = submit(site, job, KIT_RUN_DIR=tmp_path / "a b", KIT_CONTAINER_OPTIONS="--userns")
    assert ran.returncode == 0, ran.stderr
    assert calls[0]["argv"] == ["module", "load", AWKWARD]
    assert calls[-1]["argv"][4] == AWKWARD and calls[-1]["argv"][-5:] == job["command"]
    assert calls[-1]["env"]["NOTE"] == f"ada {AWKWARD}"
    assert not list(tmp_path.rglob("x"))
    assert subprocess.run(["shellcheck", tmp_path / "kit/job.sh"]).returncode == 0
    files = texts(site)
    packages = yaml.safe_load(files["spack.yaml"])["spack"]["packages"]
    assert packages["c"]["require"] == packages["hdf5"]["externals"][0]["modules"] == [AWKWARD]
    assert "touch" not in files["tailrace.def"]


def test_any_text_is_one_word_to_bash():
    seeded = random.Random(6)
    samples = ["".join(seeded.choices(" \t'\"\\`$(){}~*?!#;&|<é1-", k=8)) for _ in range(300)]
    quoted = [*map(literal, samples), *(expanding(f"${{V}}{text}") for text in samples)]
    script = f"V=' v'; printf '%s\\0' {' '.join(quoted)}"
    printed = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout
    assert printed.split("\0")[:-1] == [*samples, *(f" v{text}" for text in samples)]


def test_the_spack_environment_has_the_sites_software():
    mpi = {"spec": "cray-mpich@8.1.29", "prefix": "/opt/cray/mpich"}
    hdf5 = {"spec": "hdf5@1.14.3 +mpi", "modules": ["cray-hdf5-parallel"]}
    externals = {"cray-mpich": mpi, "hdf5": hdf5, "fti": {"spec": "fti@1.6", "prefix": "/fti"}}
    site = profile(spack={"target": "zen3", "compiler": "gcc@13", "externals": externals})
    files = texts(site)
    spack = yaml.safe_load(files["spack.yaml"])["spack"]
    packages = spack["packages"]
    built_for = f"site=x-{site.content_hash()[:12]}"
    assert spack["specs"] == [f"tailrace@main +hdf5 +fortran +pdi +fti {built_for}"]
    assert packages["all"] == {"require": ["target=zen3"]}
    assert packages["fortran"] == {"require": ["gcc@13"]}
    assert packages["mpi"] == {"buildable": False, "require": ["cray-mpich"]}
    assert packages["hdf5"] == {"buildable": False, "externals": [hdf5]}
    assert (
        packages["tailrace"]["package_attributes"]["site_defaults"] == files["site-defaults.yaml"]
    )
    assert "FILL IN" not in files["spack.yaml"]


def test_the_definition_names_the_sites_abi_cpu_and_profile(repository):
    site = shipped("frontier")
    lines = {line.strip() for line in texts(site)["tailrace.def"].splitlines()}
    project = tomllib.loads((repository / "configurator/pyproject.toml").read_text())["project"]
    assert lines >= {
        *("MPI=mpich", "MPI_VERSION=3.4", "CPU=znver3", "tailrace.site frontier"),
        *(f"tailrace.profile-hash {site.content_hash()}", "profile.yaml /build/site/profile.yaml"),
        f"org.opencontainers.image.version {project['version']}",
    }
    known = texts(profile(mpi={"family": "openmpi", "version": "5.0.7"}))["tailrace.def"]
    assert "    MPI=openmpi\n    MPI_VERSION=5.0\n    CPU=generic\n" in known
    assert "\n    MPI=" not in texts(shipped("leonardo"))["tailrace.def"]


def test_site_defaults_hold_what_a_strategy_may_leave_open():
    settings = {"rearrange": {"io_ranks": 8}, "files": "per_node"}
    site = profile(
        local_storage=[{"kind": "memory", "path": "/tmp"}, {"kind": "ssd", "path": "/bb/$USER/1$"}],
        tuned=[{"name": "wide", "min_nodes": 4, "settings": settings}],
        nodes={"failure_domain": 2},
    )
    files = texts(site)
    defaults = yaml.safe_load(files["site-defaults.yaml"])
    assert defaults["local_dir"] == "/bb/${env.USER}/1\\$"
    assert defaults["failure_domain"] == 2
    wide = {"name": "wide", "min_nodes": 4, "settings": {"rearrange": {"io_ranks": 8}}}
    assert defaults["tuned"] == [wide]
    assert "wide also sets files" in files["README.md"]


def test_the_command_writes_a_kit_and_keeps_edits(tailrace, tmp_path):
    ran = tailrace("kit", "LUMI", "--out", "kit", "--nodes", 4)
    assert ran.status == 0 and "fill in: job.sh, KIT_RUN_DIR" in ran.err
    assert read_profile(tmp_path / "kit/profile.yaml") == shipped("lumi")
    script = tmp_path / "kit/job.sh"
    assert os.access(script, os.X_OK)
    script.write_text("edited")
    again = tailrace("kit", "lumi", "--out", "kit", "--nodes", 4)
    assert (again.status, script.read_text()) == (1, "edited") and "--force" in again.err
    assert tailrace("kit", "lumi", "--out", "kit", "--force").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--nodes", 9999], "has 2048"),
        (["--launch", "docker"], "use image-mpi, host-mpi, native"),
        (["--command", "'heat"], "a quote is not closed"),
        (["--time", "soon"], "time"),
        (["--account", "a b"], "account"),
    ],
)
def test_wrong_usage_writes_nothing(tailrace, tmp_path, arguments, words):
    ran = tailrace("kit", "lumi", "--out", "kit", *arguments)
    assert ran.status == 2 and words in ran.err
    assert not (tmp_path / "kit").exists()


def test_the_api_gives_the_kit_its_archive_and_the_script(client):
    request = {"site": "derecho", "job": {"nodes": 3}}
    files = {f["name"]: f for f in client.post("/api/v1/kit", json=request).json()["files"]}
    assert client.post("/api/v1/kit/job-script", json=request).json() == files["job.sh"]
    assert "#PBS -l select=3:" in files["job.sh"]["text"]
    with tarfile.open(
        fileobj=io.BytesIO(client.post("/api/v1/kit/archive", json=request).content)
    ) as tar:
        assert tar.getmember("tailrace-derecho/job.sh").mode == 0o755
        unpacked = {m.name.partition("/")[2]: tar.extractfile(m).read().decode() for m in tar}
    assert unpacked == {name: file["text"] for name, file in files.items()}
    assert client.post("/api/v1/kit", json={}).status_code == 422


def test_a_bind_over_the_installation_is_refused(client):
    launch = {"name": "a", "mpi": "host", "binds": ["/sw:/tailrace/lib"]}
    site = profile(container={"runtime": "apptainer", "launches": [launch]})
    answer = client.post("/api/v1/kit", json={"profile": site.model_dump(mode="json")})
    assert answer.status_code == 422 and "would hide" in answer.text


def test_a_local_level_on_auto_is_checked_as_on_the_sites_disk(tailrace, tmp_path):
    def rules(folder):
        levels = {"local": {"dir": folder}, "global": {"dir": "restart"}}
        state = {"data": ["x"], "save_on": "save", "levels": levels}
        text = json.dumps({"data": {"x": "int"}, "checkpoints": {"state": state}})
        (tmp_path / "s.yaml").write_text(text)
        job = ["--site", "frontier", "--nodes", 4, "--ranks-per-node", 8]
        found = json.loads(tailrace("check", "s.yaml", *job, "--json").out)["findings"]
        return {finding["rule"] for finding in found}

    assert rules("here") - rules("auto") == {"local-level-on-shared-storage"}


@pytest.mark.parametrize(
    ("name", "limit", "line"),
    [
        *(("lumi", limit, "#SBATCH --time=02:00:00") for limit in ("120", "02:00:00", "2h", "0-2")),
        *(("polaris", limit, "#PBS -l walltime=02:00:00") for limit in ("7200", "2:00:00")),
    ],
)
def test_a_time_limit_is_read_as_the_scheduler_reads_it(name, limit, line):
    assert line in texts(shipped(name), time=limit)["job.sh"].splitlines()


@pytest.mark.parametrize("name", ["archer2", "lumi"])
def test_a_script_asks_for_one_partition(name):
    assert texts(shipped(name))["job.sh"].count("#SBATCH --partition=") == 1
    chosen = texts(shipped(name), queue="debug")["job.sh"]
    assert chosen.count("#SBATCH --partition=") == 1 and "--partition=debug\n" in chosen


def test_variables_and_the_home_folder_mean_what_they_mean_in_a_shell(submit, tmp_path):
    job = {"directory": "$SCRATCH/x", "command": "$HOME/bin/sim ~/in '$HOME' `id` \"a b\""}
    ran, calls = submit(profile(), job, SCRATCH=tmp_path, HOME="/users/ada")
    assert ran.returncode == 0, ran.stderr
    assert calls[-1]["argv"][-5:] == ["/users/ada/bin/sim", "/users/ada/in", "$HOME", "`id`", "a b"]
    assert calls[-1]["cwd"] == str(tmp_path / "x")


def test_a_pbs_job_knows_when_it_ends(submit, tmp_path):
    site = profile(scheduler={"kind": "pbs", "launcher": "mpiexec"})
    ran, calls = submit(site, {"time": "2h", "directory": str(tmp_path / "run")})
    assert ran.returncode == 0, ran.stderr
    left = int(calls[-1]["env"]["TAILRACE_JOB_END_TIME"]) - time.time()
    assert 7000 < left <= 7200


def test_a_kit_has_the_backend_that_its_strategy_needs(tailrace, tmp_path):
    (tmp_path / "io.yaml").write_text(stream("backend: netcdf", "out.nc"))
    ran = tailrace("kit", "frontier", "--strategy=io.yaml", "--out=kit")
    assert ran.status == 0, ran.err
    assert "+netcdf" in (tmp_path / "kit/spack.yaml").read_text()
    script = (tmp_path / "kit/job.sh").read_text()
    assert "mode=${KIT_MODE:-container}" in script
    assert "TAILRACE_STRATEGY=$(realpath -- ../io.yaml)" in script


@pytest.mark.parametrize(
    ("command", "python"),
    [
        ("python3.12 run.py", True),
        ("./run.py", True),
        ("$HOME/env/bin/python -m x", True),
        ("./sim input.py", False),
        ("", False),
    ],
)
def test_a_kit_for_a_python_program_has_the_package(tailrace, tmp_path, command, python):
    assert tailrace("kit", "workstation", f"--command={command}", "--out=kit").status == 0
    assert ("+python" in (tmp_path / "kit/spack.yaml").read_text()) == python
    assert ("PYTHONPATH" in (tmp_path / "kit/job.sh").read_text()) == python


def test_a_strategy_for_fti_runs_without_the_image():
    script = make_kit(shipped("frontier"), KitJob(plugins=["fti"])).files
    assert any("mode=${KIT_MODE:-native}" in file.text for file in script)
