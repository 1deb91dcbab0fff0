"""Programs built against <pdi.h>, for what needs their own functions, MPI or the installation."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path
from string import Template

import h5py
import netCDF4
import pytest
from harness import launch

PROGRAM = Template(r"""
#include <mpi.h>
#include <pdi.h>
$functions
int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PC_tree_t tree = PC_parse_path("io.yml");
    if ($joins) PDI_init(tree);
    PC_tree_destroy(&tree);
    $body
    $end
}
""")


@pytest.fixture
def program(tmp_path):
    def run(spec, body, functions="", joins="1", end="PDI_finalize(); MPI_Finalize();", **how):
        (tmp_path / "io.yml").write_text(textwrap.dedent(spec))
        source = PROGRAM.substitute(functions=functions, joins=joins, body=body, end=end)
        (tmp_path / "main.c").write_text(source)
        libraries = ["-lpdi", "-lparaconf"]
        if "hdf5.h" in functions:
            flags = launch(["pkg-config", "--cflags", "--libs", "hdf5"], tmp_path, check=False)
            libraries += flags.stdout.split() or ["-lhdf5"]
        launch(["mpicc", "main.c", "-rdynamic", *libraries, "-o", "main"], tmp_path)
        return launch(["./main"], tmp_path, **how)

    return run


def test_what_pdi_ignores_draws_a_warning_and_the_rest_runs(program, tmp_path):
    result = program(
        """
        plugin: {trace: ~}
        metadata: {m: int}
        data: {x: {type: array, subtype: int, size: 2, colour: red}}
        plugins:
          set_value: {on_init: [expose: [m: 3], exspose: [m: 4]], on_tuesday: []}
          decl_hdf5:
            - {file: a.h5, write: {mpio: INDEPENDENT, x: yes}}
            - {file: b.h5, write: {x: {dataset: 'x$m', dataset_selection: {start: 1}}}}
          decl_netcdf:
            file: a.nc
            variable: {x: double}
            variables: {x: {type: array, subtype: int, size: 2, group: g}}
            write: {x: {varaible: y}}
        """,
        'PDI_expose("x", (int[]){5, 6}, PDI_OUT);',
    )
    warnings = [line for line in (result.stdout + result.stderr).splitlines() if "warning" in line]
    expected = [
        (2, "unknown key 'plugin'; did you mean 'plugins'?"),
        (4, "unknown key 'colour'"),
        (6, "unknown key 'exspose'; did you mean 'expose'?"),
        (6, "unknown key 'on_tuesday'"),
        (8, "`mpio` is ignored here"),
        (8, "'yes' is ignored"),
        (9, "`start` is ignored"),
        (12, "unknown key 'variable'; did you mean 'variables'?"),
        (13, "unknown key 'group'"),
        (14, "unknown key 'varaible'; did you mean 'variable'?"),
    ]
    for warning, (line, words) in zip(warnings, expected, strict=True):
        assert f"io.yml:{line}:" in warning and words in warning and "as in PDI" in warning
    with h5py.File(tmp_path / "a.h5") as a, h5py.File(tmp_path / "b.h5") as b:
        assert list(a["x"]) == list(b["x3"]) == [5, 6]
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert (file["x"].dtype, list(file["x"][:]), file.groups) == ("i4", [5, 6], {})


def test_errors_have_pdis_statuses_and_a_program_may_have_its_own_access(program, tmp_path):
    (tmp_path / "types.yml").write_text("types: {t: int}")
    result = program(
        """
        data: {twice: int, placed: {type: array, subtype: int, size: 2}, i: int32, l: int64}
        plugins:
          decl_hdf5:
            file: a.h5
            datasets: {'tw.*': int, '.*ice': int}
            write: {twice: ~, placed: {dataset_selection: {start: 1, size: 2}}}
          decl_netcdf:
            - {file: a.nc, write: i}
            - {file: a.nc, read: {l: {variable: i}}}
        """,
        """
        PDI_errhandler(PDI_NULL_HANDLER);
        long l = -1;
        printf("%d ", PDI_expose("twice", &rank, PDI_OUT) == PDI_ERR_INVALIDACTION);
        printf("%d ", PDI_expose("placed", (int[]){1, 2}, PDI_OUT) == PDI_ERR_SPECTREE);
        printf("%d ", PDI_expose("i", &rank, PDI_OUT) == PDI_OK);
        printf("%d ", PDI_expose("l", &l, PDI_IN) == PDI_ERR_TYPE && l == -1);
        PDI_finalize();
        printf("%d ", init("{include: types.yml, types: {t: int}}") == PDI_ERR_TYPE);
        printf("%d ", init("include: {file: types.yml, subtree: .no}") == PDI_ERR_SYSTEM);
        """,
        """
        static int starting_mpi = 1; /* MPI calls it too. */
        int access(void) { return starting_mpi ? -1 : puts("the program's own access()"); }
        static PDI_status_t init(const char *text) {
            PC_tree_t tree = PC_parse_string(text);
            PDI_status_t status = PDI_init(tree);
            PC_tree_destroy(&tree);
            return status;
        }
        """,
        joins="!(starting_mpi = 0)",
        end="starting_mpi = 1; MPI_Finalize();",
    )
    assert result.stdout.splitlines()[-1].split() == ["1"] * 6
    assert "own access" not in result.stdout and not (tmp_path / "a.h5").exists()


def test_the_order_of_triggers_and_the_trace(program, tmp_path):
    result = program(
        """
        logging: {pattern: '%v'}
        metadata: {twice: int}
        data: {x: int, y: int}
        plugins:
          trace:
          decl_hdf5: {file: a.h5, write: [x]}
          set_value:
            on_data: {x: [set: [x: $x * 2]]}
            on_event: {e: [logger: {pattern: 'now %v', evaluate: true}]}
            on_finalize: [expose: [twice: '1']]
          user_code: {on_data: {x: {add_one: }}}
          json: {x: x.json}
          timer: {io: decl_hdf5, output_to: times.csv}
        """,
        'int x = 1; PDI_multi_expose("e", "x", &x, PDI_INOUT, "y", &x, PDI_OUT, NULL);',
        'void add_one(void) { int *x; PDI_access("x", (void **)&x, PDI_INOUT); ++*x;'
        ' PDI_release("x"); }',
    )
    shared = "=>>   data becoming available in the store: "
    gone = "<<= data stop being available in the store: "
    assert result.stdout.splitlines() == [
        *["Welcome!", shared + "x", gone + "x", shared + "x", shared + "y"],
        "now !!!" + " " * 28 + "named event: e",
        *["now " + line for line in (gone + "y", gone + "x", shared + "twice", gone + "twice")],
        "now Goodbye!",
    ]
    assert json.loads((tmp_path / "x.json").read_text()) == [{"x": 1}]
    assert (tmp_path / "times.csv").read_text().startswith("io,")
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["x"][()] == 4


def test_the_mpi_plugin(program):
    result = program(
        """
        metadata: {comm: MPI_Comm}
        data: {f: MPI_Comm_f, g: MPI_Comm_f}
        plugins:
          mpi: {Comm_c2f: {comm: comm_f}, Comm_f2c: {f: f_c}, transtype: {g: g_c}}
          trace:
        """,
        """
        assert(*(int *)peek("MPI_COMM_WORLD_rank") == rank);
        assert(*(MPI_Comm *)peek("MPI_COMM_NULL") == MPI_COMM_NULL);
        assert(*(MPI_Fint *)peek("MPI_COMM_SELF_F") == MPI_Comm_c2f(MPI_COMM_SELF));
        MPI_Comm comm = MPI_COMM_WORLD;
        MPI_Fint f = MPI_Comm_c2f(comm);
        PDI_share("comm", &comm, PDI_INOUT);
        assert(*(MPI_Fint *)peek("comm_f") == f);
        *(MPI_Fint *)peek("comm_f") = MPI_Comm_c2f(MPI_COMM_SELF);
        PDI_reclaim("comm");
        assert(comm == MPI_COMM_SELF && *(MPI_Comm *)peek("comm") == MPI_COMM_SELF);
        PDI_share("f", &f, PDI_OUT);
        PDI_share("g", &f, PDI_OUT);
        assert(*(MPI_Comm *)peek("f_c") == MPI_COMM_WORLD);
        assert(*(MPI_Comm *)peek("g_c") == MPI_COMM_WORLD);
        PDI_reclaim("f");
        PDI_errhandler(PDI_NULL_HANDLER);
        assert(peek("f_c") == NULL);
        """,
        "#include <assert.h>\n"
        "void *peek(const char *name) { void *at = NULL; PDI_access(name, &at, PDI_IN);"
        " PDI_release(name); return at; }",
        ranks=2,
    )
    assert "][MPI 000001][Trace] *** info: Welcome!" in result.stdout
    assert "'g' is still shared" in result.stdout


def test_serialize_packs_and_unpacks_in_the_sources_direction(program, tmp_path):
    program(
        """
        data:
          list:
            type: struct
            members:
              - id: int
              - at: {type: pointer, subtype: {type: array, subtype: double, size: 3, start: 1,
                                              subsize: 2}}
        plugins:
          serialize: {list: dense}
          decl_hdf5: {file: a.h5, write: [dense], read: [dense]}
        """,
        """
        double from[] = {-1, 1, 2}, to[] = {-2, 0, 0};
        struct { int id; double *at; } a = {5, from}, b = {0, to};
        PDI_expose("list", &a, PDI_OUT);
        PDI_expose("list", &b, PDI_IN);
        if (b.id != 5 || b.at != to || to[0] != -2 || to[1] != 1 || to[2] != 2) abort();
        """,
    )
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["dense"][()]["at"].tolist() == [1, 2]


WORLD_FILE = """
data: {x: int}
plugins:
  mpi:
  decl_hdf5: {file: a.h5, communicator: $MPI_COMM_WORLD, on_event: e, write: [x]}
"""


def test_a_failed_share_fails_every_rank_and_mpi_may_end_first(program, tmp_path):
    result = program(
        WORLD_FILE,
        """
        hid_t space = H5Screate(H5S_SCALAR);
        int x = 3;
        PDI_errhandler(PDI_WARN_HANDLER);
        if (!PDI_multi_expose("e", "x", rank ? NULL : &x, PDI_OUT, NULL)) abort();
        PDI_errhandler(PDI_ASSERT_HANDLER);
        PDI_multi_expose("e", "x", &x, PDI_OUT, NULL);
        if (H5Sclose(space) < 0) abort();
        """,
        "#include <hdf5.h>",
        end="MPI_Finalize(); PDI_finalize();",
        ranks=2,
    )
    assert result.stderr.count("rank 1: cannot share 'x'") == 2
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["x"][()] == 3


def test_the_default_handler_ends_the_whole_job(program):
    body = 'if (rank) PDI_reclaim("x"); MPI_Barrier(MPI_COMM_WORLD);'
    result = program(WORLD_FILE, body, ranks=2, check=False)
    assert result.returncode != 0
    assert "Precondition not respected: 'x' is not shared" in result.stderr


def test_one_rank_alone_may_use_pdi_and_hdf5_outlives_it(program, tmp_path):
    program(
        "{data: {x: int}, plugins: {decl_hdf5: {file: 'a${tr.rank}.h5', write: [x]}}}",
        """
        hid_t space = H5Screate(H5S_SCALAR);
        if (rank) PDI_expose("x", &rank, PDI_OUT), PDI_finalize();
        if (H5Sclose(space) < 0) abort();
        """,
        "#include <hdf5.h>",
        joins="rank",
        end="MPI_Finalize();",
        ranks=2,
    )
    assert [path.name for path in tmp_path.glob("*.h5")] == ["a1.h5"]


def test_the_packages_build_c_and_cxx_with_warnings_on(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/CMakeLists.txt").write_text(
        "find_package(paraconf 1.0.0...<2 REQUIRED COMPONENTS C)\nfind_package(PDI 1.0.0 REQUIRED)"
    )
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user C CXX)
        set(CMAKE_C_STANDARD 99)
        set(CMAKE_CXX_STANDARD 11)
        add_compile_options(-Wall -Wextra -Wpedantic -Werror)
        add_subdirectory(sub)
        find_package(PDI 1.10.1...<2 REQUIRED COMPONENTS C)
        find_package(paraconf REQUIRED)
        if(NOT TARGET PDI::pdirun OR NOT IS_DIRECTORY "${PDI_DEFAULT_PLUGINDIR}")
          message(FATAL_ERROR "incomplete")
        endif()
        add_executable(c main.c)
        add_executable(cxx main.cpp)
        target_link_libraries(c PDI::PDI_C PDI_C)
        target_link_libraries(cxx PDI::pdi paraconf::paraconf)
        find_package(PDI QUIET COMPONENTS plugins)
        if(PDI_FOUND)
          message(FATAL_ERROR "C++ plugins cannot work")
        endif()
    """)
    main = 'int main(void) { puts("ran"); return PDI_init(PC_parse_string("")) || PDI_finalize(); }'
    constant = "template <PDI_inout_t M> struct is { enum { in = M & PDI_IN }; }; is<PDI_OUT> out;"
    (tmp_path / "main.c").write_text(f"#include <pdi.h>\n{main}\n")
    (tmp_path / "main.cpp").write_text(f"#include <pdi.h>\n{constant}\n{main}\n")
    launch(["cmake", "-S", ".", "-B", "build"], tmp_path)
    launch(["cmake", "--build", "build"], tmp_path)
    assert [launch([f"build/{name}"], tmp_path).stdout for name in ("c", "cxx")] == ["ran\n"] * 2


@pytest.mark.parametrize("how", ["{}/bin/pdirun env", ". {}/share/pdi/env.sh; env"])
def test_pdirun_sets_the_search_paths_once(how):
    prefix = Path(shutil.which("pdirun")).resolve().parents[1]

    def environment(**given):
        given["PATH"] = os.defpath
        printed = subprocess.check_output(["sh", "-c", how.format(prefix)], env=given, text=True)
        return dict(line.split("=", 1) for line in printed.splitlines())

    changed = environment(CPATH="/own")
    assert (changed["PDI_DIR"], changed["CPATH"]) == (str(prefix), f"{prefix}/include:/own")
    assert changed["LD_LIBRARY_PATH"] == changed["LIBRARY_PATH"] == f"{prefix}/lib"
    assert "CPATH" not in environment(PDI_DIR="/other")
