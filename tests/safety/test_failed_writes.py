"""A write that fails or is refused costs nothing that was there."""

import errno
import re
import shutil

import numpy as np
import pytest
from harness import Job, Status, preload
from harness.launch import first_few
from harness.rows import files_in, share_out, stored, strategy, values

from safety.formats import MAIN, History, formats, with_equal_records


@with_equal_records
def test_a_refused_rewind_keeps_every_record(tmp_path, variant):
    history, job = History(variant), Job(tmp_path, 2)
    save = history.begin(job)
    for step in range(10):
        save(step)
    job.write("save", step=2, u=share_out(job, 7)(), fails=Status.VALUE)
    job.finalize()
    history.begin(job)
    job.write("save", step=2, u=share_out(job, 7)(), fails=Status.VALUE)
    job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == list(range(10))
    assert not list(tmp_path.glob("out/*backup*"))


@formats("hdf5-direct", "netcdf-direct", "netcdf-library")
@pytest.mark.parametrize("ranks", [None, 2])
def test_a_full_disk_under_compression_leaves_the_old_file(tmp_path, variant, ranks):
    job, name = Job(tmp_path, ranks), f"u{variant.suffix}"
    job.init(strategy(save=variant.settings | {"file": name, "compress": "deflate"}))
    count = 400_000 // (ranks or 1)
    job.write("save", u=share_out(job, count)(1))
    job.call("limit", number=300_000)
    noise = np.random.default_rng(1).random(count)
    job.write("save", u=noise, fails=Status.IO, match=name)
    job.call("limit")
    job.finalize()
    job.run()
    assert files_in(tmp_path) == [name]
    assert np.array_equal(variant.reader(tmp_path / name).values["u"], values(400_000, 1))


def each_failure(directory, rank, code, script):
    """Play `script` once for each write of `rank` between its two marks. Gives the outcomes."""

    def play(numbers):
        job, outcomes = Job(directory, 2, env=preload("faults")), {}
        for number in numbers:

            def strike(write, number=number):
                job.call("mark", f"fault:write:{number}:{code}", on=[rank])
                write()
                outcomes[directory / str(number)] = job.steps[-1]
                job.call("mark", "fault:off", on=[rank])

            script(job, str(number), strike)
        job.run()
        return outcomes

    play([1_000_000])
    calls = int((directory / ".job/faults").read_text().split()[0])
    outcomes = play(range(1, calls + 1))
    for step in outcomes.values():
        assert step.statuses[0] == step.statuses[1] and step.messages[0] == step.messages[1]
        assert step.statuses[0] in (Status.OK, Status.IO)
    return {folder: step.statuses[0] == Status.OK for folder, step in outcomes.items()}


SPREAD = {"rearrange": {"method": "none"}}
LIBRARIES = ("hdf5-library", "netcdf-library", "netcdf-cdf2", "pnetcdf-library", "mpiio-library")


@formats(
    *("netcdf-direct", "adios2", "typhonio-direct"),
    large=("hdf5-direct", "pnetcdf-direct", "mpiio-direct", "zarr", *LIBRARIES),
)
@pytest.mark.parametrize("earlier", first_few([0, 1, 2], 2))
@pytest.mark.parametrize(("rank", "code"), [(0, errno.EIO), (1, errno.EDQUOT)])
def test_one_ranks_failed_append_fails_on_all(tmp_path, variant, earlier, rank, code):
    history = History(variant, 20_000, **SPREAD)

    def script(job, folder, strike):
        save = history.begin(job, folder)
        for step in range(earlier):
            save(step)
        strike(lambda: save(earlier, fails=...))
        save(9)
        job.finalize()

    outcomes = each_failure(tmp_path, rank, code, script)
    assert not all(outcomes.values()) or (rank == 1 and variant.name in LIBRARIES)
    for folder, succeeded in outcomes.items():
        steps = history.steps_in(folder)
        assert steps == [*range(earlier + 1), 9] or (
            not succeeded and steps == [*range(earlier), 9]
        )


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@formats(*MAIN, "sionlib", "typhonio-library")
def test_only_a_replacement_is_synced_before_it_gets_its_name(tmp_path, variant):
    job, name = Job(tmp_path, 2), f"u{variant.suffix}"
    job.init(strategy(save=variant.settings | SPREAD | {"file": name}))
    u = share_out(job, 100_000)
    for step in range(2):
        job.write("save", u=u(step))
        job.call("mark", "mark")
    job.finalize()
    traces = [job.work / f"trace{rank}" for rank in range(2)]
    calls = "trace=access,fsync,fdatasync,pwrite64,pwritev,write,writev,/rename"
    job.run(wrap={rank: ["strace", "-y", "-e", calls, "-o", traces[rank]] for rank in range(2)})
    for trace in traces:
        new, replacing = trace.read_text().split('"mark"')[:2]
        assert "sync(" not in new
        unsynced, seen = set(), 0
        for call, file in re.findall(
            r"^\w*?(write|sync|rename)\w*\((?:\d+<(.*?)>)?", replacing, re.M
        ):
            if call == "write" and ".partial" in file and not re.search(r"profiling|\.sm$", file):
                unsynced.add(file)
                seen += 1
            unsynced -= {file} if call == "sync" else set()
            assert call != "rename" or not unsynced
        assert seen and not unsynced


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_background_write_is_committed_while_its_stream_is_skipped(tmp_path, ranks):
    job = Job(tmp_path, ranks)
    job.init(strategy(save={"file": "u.h5", "async": "thread", "when": "$step % 100 = 0"}))
    u = share_out(job, 50_000 // (ranks or 1))
    for step in range(41):
        job.write("save", step=step, u=u(step))
        if step % 10 == 0:
            job.shell("sleep 0.3")
    job.call("barrier")
    job.call("kill")
    job.run(dies=True)
    assert np.array_equal(stored(tmp_path / "u.h5"), values(50_000))


@formats()
@pytest.mark.parametrize("records", [1, 3])
def test_removing_the_folder_is_an_error(tmp_path, variant, records):
    history, job = History(variant), Job(tmp_path, 2)
    save = history.begin(job)
    for step in range(records):
        save(step)
    job.shell("rm -r out")
    save(5, fails=Status.IO, match="removed")
    save(6)
    job.finalize()
    job.run()
    assert history.steps_in(tmp_path / "out") == [6]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@formats()
def test_earlier_records_are_synced_before_a_checkpoint_counts(tmp_path, variant):
    history, job = History(variant, 200_000, **SPREAD), Job(tmp_path, 2, nodes=2)
    state = {"data": ["step"], "save_on": "keep", "levels": {"local": {"dir": "node${tr.node}"}}}
    save = history.begin(job, top={"checkpoints": {"state": state}})
    for step in range(3):
        save(step)
    job.write("keep", step=2)
    job.finalize()
    traces = [job.work / f"trace{rank}" for rank in range(2)]
    calls = "trace=fsync,fdatasync,pwrite64,pwritev,write,writev,/rename"
    job.run(wrap={rank: ["strace", "-y", "-e", calls, "-o", traces[rank]] for rank in range(2)})
    for trace in traces:
        before, committed, _ = re.split(r"(rename.*manifest)", trace.read_text(), maxsplit=1)
        last = {}
        for call, file in re.findall(r"^\w*?(write|sync)\w*\(\d+<.*?/out/(.*?)>", before, re.M):
            last[re.sub(r"(\.\w{8})?\.partial", "", file)] = call
        outputs = {f: call for f, call in last.items() if not f.endswith((".journal", ".writing"))}
        assert committed and set(outputs.values()) == {"sync"}, outputs
