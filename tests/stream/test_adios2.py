"""What ADIOS2 would get wrong if it were left to itself."""

import shutil

import numpy as np
import pytest
from conformance.readers import bp
from harness import Job, Status, needs_plugin
from harness.rows import share_out, strategy, values

pytestmark = needs_plugin("adios2")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("aggregation", ["EveryoneWritesSerial", "TwoLevelShm"])
def test_a_full_disk_under_one_data_file_fails_everywhere(tmp_path, append, aggregation):
    job = Job(tmp_path, 4)
    options = {"parameters": {"AggregationType": aggregation}}
    job.init(strategy(save={"file": "u.bp", "files": 2, "append": append, "options": options}))
    u = share_out(job, 20_000)
    for step in range(2):
        job.write("save", u=u(step))
    job.write("save", u=u(2), fails=Status.IO, match=["rank 2", "No space left", "u.bp"])
    job.shell("cp -r u.bp then.bp")
    job.write("save", u=u(3))
    job.finalize()
    files = [w for name in ("u.bp", "u.bp.partial") for w in ("-P", tmp_path / name / "data.1")]
    inject = ["-e", "inject=fallocate:error=ENOSPC:when=3", "-o", job.work / "trace"]
    result = job.run(wrap={2: ["strace", "-qq", *files, *inject]}, timeout=30)
    assert "corrupt" not in result.stderr
    assert "KEEP_SIZE, 0, 320000)" in (job.work / "trace").read_text()
    for name, steps in ("then.bp", [0, 1]), ("u.bp", [0, 1, 3]):
        expected = [values(80_000, step) for step in steps]
        assert np.array_equal(bp(tmp_path / name).values["u"], expected if append else expected[-1])


def test_a_variable_that_changes_its_shape_is_not_read(tmp_path):
    import adios2

    with adios2.Stream(str(tmp_path / "u.bp"), "w") as file:
        for size in 4, 6:
            file.begin_step()
            file.write("u", values(size), [size], [0], [size])
            file.end_step()
    job = Job(tmp_path, None)
    job.init(strategy(load={"file": "u.bp", "read": ["u"], "record": 1}))
    job.read("load", u=share_out(job, 4)(), fails=Status.VALUE, match="changes in step 1")
    job.finalize()
    job.run()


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
