"""<tailrace.hpp>: the files that cases.cpp writes, and the programs that must not compile."""

import re

import h5py
import numpy as np
import pytest
from harness import BUILD, ROOT, launch, needs_plugin

PROGRAM = BUILD / "bin/tailrace-cxx-cases"
pytestmark = [
    needs_plugin("hdf5"),
    pytest.mark.skipif(not PROGRAM.exists(), reason="needs a C++ compiler"),
]


@pytest.fixture
def run(tmp_path):
    def files_of(case):
        launch([PROGRAM, case], tmp_path, 2, timeout=60)
        return {path.name: contents(path) for path in tmp_path.glob("*.h5")}

    return files_of


def contents(path):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


def of_both_ranks(block):
    return [*np.array(block).tolist(), *(np.array(block) + 100).tolist()]


def test_each_type_is_stored_as_itself(run):
    file = run("types")["types.h5"]
    wanted = {
        "flag": np.bool_(True),
        "phase": np.int16(-2),
        "big": np.uint64(2**64 - 1),
        "z": np.complex64(1 - 2j),
        "grid": np.float32([[1, 2, 3], [4, 5, 6]]),
        "pairs": np.int64([[1, 2], [3, 4], [5, 6]]),
    }
    for name, value in wanted.items():
        np.testing.assert_array_equal(file[name], value, strict=True, err_msg=name)
    texts = [file[name] for name in ("text", "path", "part", "label")]
    assert texts == [b"a literal", b"a/b", b"only", b"ion"]
    assert file["bytes"].tobytes() == b"\x01\xff"
    assert file["particles"].tolist() == [(0.5, 7), (1.5, 8)]


def test_spans_and_strided_views_keep_their_indices(run):
    file = run("views")["views.h5"]
    assert file["a"].tolist() == of_both_ranks([[1, 2, 3], [4, 5, 6]])
    assert file["b"].tolist() == of_both_ranks([[0, 1, 2], [3, 4, 5]])
    assert file["c"].tolist() == of_both_ranks([[6, 7, 8], [11, 12, 13]])
    assert file["d"].tolist() == of_both_ranks([[2, 1, 0], [5, 4, 3]])
    assert file["e"].tolist() == of_both_ranks([[0, 2, 4], [1, 3, 5]])


@pytest.mark.parametrize(("case", "good"), [("mistakes", "one-2.h5"), ("transactions", "one-3.h5")])
def test_what_fails_on_one_rank_fails_on_all_and_stores_nothing(run, case, good):
    files = run(case)
    assert list(files) == [good]
    assert files[good]["a"].tolist() == of_both_ranks([[0, 1, 2], [3, 4, 5]])


def test_a_loan_lasts_as_long_as_its_object(run):
    files = run("lifetimes")
    assert sorted(files) == ["one-1.h5", "one-2.h5"]
    assert files["one-2.h5"]["a"][:, 0].tolist() == [-1, 3, -1, 103]


def test_mpi_finalize_completes_the_output_of_a_session_that_outlives_it(run):
    assert run("outliving")["late.h5"]["a"].tolist() == of_both_ranks(range(6))


def test_an_exception_on_one_rank_reaches_its_handler(tmp_path):
    done = launch([PROGRAM, "unwinding"], tmp_path, 2, timeout=60, check=False)
    assert done.returncode == 7, done.stderr


def test_mistakes_that_the_compiler_can_see_do_not_compile(tmp_path):
    mistakes = {
        'std::vector<double> v; io.expose("x", &v);': "a pointer has no size",
        'std::vector<std::vector<int>> v; io.expose("x", v);': "plain structs",
        'std::vector<bool> v; io.expose("x", v);': "plain structs",
        'const std::vector<short> v; io.import("x", v);': "cannot fill const elements",
        'std::string v; io.import("x", v);': "cannot resize a string",
        'io.expose("x", 1.0L);': "are float and double",
        'int v; io.expose("x", tailrace::view(&v, 1, 1).with_strides(1));': "one stride for each",
    }
    functions = [f"void f{i}(tailrace::session &io) {{ {c} }}" for i, c in enumerate(mistakes)]
    (tmp_path / "bad.cpp").write_text("\n".join(["#include <tailrace.hpp>", *functions]))
    flags = ["-std=c++17", "-fsyntax-only", "-DOMPI_SKIP_MPICXX", f"-I{ROOT}/core/include"]
    printed = launch(["mpicxx", *flags, "bad.cpp"], tmp_path, check=False).stderr
    errors = re.findall(r"error: (.*)", printed)
    assert len(errors) == len(mistakes), printed
    for words in mistakes.values():
        errors.remove(next(error for error in errors if words in error))
