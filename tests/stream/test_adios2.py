"""What ADIOS2 would get wrong if it were left to itself."""

import errno

import numpy as np
import pytest
from conformance.readers import bp
from harness import Job, Status, needs_plugin, preload
from harness.rows import share_out, strategy, values

pytestmark = needs_plugin("adios2")


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("aggregation", ["EveryoneWritesSerial", "TwoLevelShm"])
def test_a_full_disk_under_one_data_file_fails_everywhere(tmp_path, append, aggregation):
    job = Job(tmp_path, 4, env=preload("faults"))
    options = {"parameters": {"AggregationType": aggregation}}
    job.init(strategy(save={"file": "u.bp", "files": 2, "append": append, "options": options}))
    u = share_out(job, 20_000)
    for step in range(2):
        job.write("save", u=u(step))
    job.call("mark", f"fault:write:1:{errno.ENOSPC}", on=[2])
    job.write("save", u=u(2), fails=Status.IO, match=["rank 2", "No space left", "u.bp"])
    job.shell("cp -r u.bp then.bp")
    job.write("save", u=u(3))
    job.finalize()
    assert "corrupt" not in job.run(timeout=30).stderr
    for name, steps in ("then.bp", [0, 1]), ("u.bp", [0, 1, 3]):
        expected = [values(80_000, step) for step in steps]
        assert np.array_equal(bp(tmp_path / name).values["u"], expected if append else expected[-1])


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_variable_that_changes_its_shape_is_read_by_the_step(tmp_path, ranks):
    import adios2

    sizes = 4, 6, 2
    with adios2.Stream(str(tmp_path / "u.bp"), "w") as file:
        for step, size in enumerate(sizes):
            file.begin_step()
            file.write("u", values(size, step), [size], [0], [size])
            file.end_step()
    job, source = Job(tmp_path, ranks), {"file": "u.bp", "read": ["u"]}
    measure = {"file": "u.bp", "read": {"n": {"size_of": "u"}}, "record": "$step"}
    streams = {"load": source | {"record": "$step"}, "every": source, "measure": measure}
    job.init(strategy(data={"n": "int64"}, **streams))
    reads = []
    for step, size in enumerate(sizes):
        job.expose("step", step)
        u = share_out(job, size // (ranks or 1))
        reads.append(job.read("measure", n=np.int64(0)) | job.read("load", u=u(9)))
    job.read(
        "every", u=u(), fails=Status.VALUE, match=["changes from record to record", "`record`"]
    )
    job.finalize()
    job.run()
    for step, (size, read) in enumerate(zip(sizes, reads, strict=True)):
        assert read["n"].arrays[0] == size
        assert np.array_equal(np.concatenate(list(read["u"].arrays.values())), values(size, step))


def test_a_restart_may_write_more_data_files(tmp_path):
    for step, ranks in enumerate([1, 4, 2, 4]):
        job = Job(tmp_path, ranks)
        job.init(strategy(save={"file": "u.bp", "append": True, "files": "per_rank"}))
        job.write("save", u=share_out(job, 4000 // ranks)(step))
        job.finalize()
        job.run()
    assert np.array_equal(bp(tmp_path / "u.bp").values["u"], [values(4000, s) for s in range(4)])
    assert all(file.stat().st_size < 100_000 for file in (tmp_path / "u.bp").iterdir())


def test_bp4_does_not_cut_a_long_string(tmp_path):
    job = Job(tmp_path, None)
    save = {"file": "u.bp", "write": ["text"], "options": {"engine": "BP4"}}
    job.init(strategy(data={"text": "string"}, save=save))
    job.write("save", text="x" * 70_000, fails=Status.VALUE, match=["'text'", "use BP5"])
    job.finalize()
    job.run()


@pytest.mark.parametrize("change", [{"type": "float"}, {"attributes": {"table": [[1, 2], [3, 4]]}}])
def test_a_refused_rewind_keeps_every_record(tmp_path, change):
    job = Job(tmp_path, 2)
    save = {"file": "u.bp", "append": {"key": "step"}}
    job.init(strategy(save=save))
    u = share_out(job, 4)
    for step in range(4):
        job.write("save", step=step, u=u(step))
    job.finalize()
    job.init(strategy(save=save | {"write": {"u": change}}))
    share_out(job, 4)
    job.write("save", step=2, u=u(9), fails=Status.VALUE)
    job.finalize()
    job.run()
    assert np.array_equal(bp(tmp_path / "u.bp").values["u"], [values(8, step) for step in range(4)])
