"""Starting on many ranks, and errors of MPI."""

from harness import Job, preload
from harness.rows import share_out, strategy


def test_only_rank_0_searches_for_plugins(tmp_path):
    job = Job(tmp_path, 3)
    folders = [f"empty{n}" for n in range(3)]
    job.init(strategy(top={"plugin_path": folders}, out={"file": "a.h5"}))
    job.write("out", u=share_out(job, 2)())
    job.finalize()
    job.run(wrap={rank: ["strace", "-f", "-o", f"trace{rank}", "-e", "%file"] for rank in range(3)})
    looks = [(tmp_path / f"trace{rank}").read_text().count("empty") for rank in range(3)]
    assert looks[0] >= len(folders) and looks[1:] == [0, 0]


def test_an_mpi_error_ends_the_job_also_where_the_application_has_them_returned(tmp_path):
    job = Job(tmp_path, 2, nodes=2, env=preload("bad_send"), timeout=30)
    job.init(strategy(out={"file": "a.h5", "rearrange": {"io_ranks": 1}}))
    job.write("out", u=share_out(job, 2)())
    ran = job.run(dies=True)
    assert ran.returncode != 0 and "tag" in (ran.stderr + ran.stdout).lower()
    assert not (tmp_path / "a.h5").exists()
