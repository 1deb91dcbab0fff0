import h5py
import pytest
from harness import SANITIZED, needs_plugin

pytestmark = [
    needs_plugin("pycall"),
    pytest.mark.skipif(SANITIZED, reason="Python leaves memory behind at exit"),
]


def test_code_works_on_the_programs_own_memory(serial_program, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # The hook finds its package by itself.
    lines = serial_program(
        """
        metadata: {step: int}
        data:
          depth: {type: array, subtype: double, size: [3, 100], start: [1, 1], subsize: [2, 98]}
          mean: any
          gauge:
            type: struct
            members:
              - id: int
              - next: {type: pointer, subtype: {type: array, subtype: float, size: 2}}
              - rest: {type: array, size: 2, subtype: {type: pointer, subtype: int}}
        streams: {means: {write: mean, file: mean.h5}}
        plugins:
          pycall:
            on_data:
              gauge: |
                print(gauge.id, gauge["next"][1], gauge[2][0], list(gauge.rest)[1])
                gauge.id = 8
                gauge.rest[0] = 4
            on_event:
              tick:
                - when: $step = 0
                  exec: seen = []
                - with: {d: $depth, step: $step, label: 'step $step', twice: $step * 2}
                  exec: |
                    seen.append((int(step), label, int(twice)))
                    d[0, 0] += 98
                    tailrace.current().expose("mean", d.mean(axis=1))
                    if step == 1: tailrace.current().event("tick")
                    address = d.ctypes.data
              end: print(seen, address, "d" in globals())
        """,
        r"""
        static double depth[3][100];
        OK(tr_share(io, "depth", depth, TR_INOUT));
        for (int step = 0; step < 2; step++) {
            OK(tr_expose(io, "step", &step));
            OK(tr_event(io, "tick"));
        }
        OK(tr_reclaim(io, "depth"));
        int three = 3;
        struct { int id; float *next; int *rest[2]; } gauge = {7, (float[]){1, 2}, {&three}};
        OK(tr_exchange(io, "gauge", &gauge));
        OK(tr_finalize(io));
        OK(tr_init(&io, "strategy.yaml", NULL));
        OK(tr_event(io, "end"));
        printf("%g %d %d %zu\n", depth[1][1], gauge.id, three, (size_t)&depth[1][1]);
        """,
    )
    lines = [line for line in lines if "never fired" not in line]  # In the second session.
    address = lines[-1].split()[-1]
    assert lines == [
        "7 2.0 3 None",
        f"[(0, 'step 0', 0), (1, 'step 1', 2)] {address} False",
        f"196 8 4 {address}",
    ]
    with h5py.File(tmp_path / "mean.h5") as file:
        assert list(file["mean"]) == [2, 0]


def test_an_exception_fails_the_call_and_nothing_else(serial_program, tmp_path):
    lines = serial_program(
        """
        data: {x: {type: array, subtype: double, size: 500}}
        plugins:
          pycall:
            on_data: {x: 'x[0] = 1'}
            on_event:
              divide: |
                a = 0
                1 / a
              leave: raise SystemExit(3)
              keep: log = open("kept.txt", "w"); log.write("at exit")
        """,
        r"""
        static double x[500];
        FAILS(tr_event(io, "divide"), TR_ERR_PLUGIN);
        FAILS(tr_event(io, "leave"), TR_ERR_PLUGIN);
        FAILS(tr_expose(io, "x", x), TR_ERR_PLUGIN);
        OK(tr_event(io, "keep"));
        if (signal(SIGINT, SIG_DFL) != SIG_DFL) return 1;
        """,
        functions="""
        #include <signal.h>
        __attribute__((constructor)) static void reset(void) { signal(SIGINT, SIG_DFL); }
        """,
    )
    text = "\n".join(lines)
    assert "at 'divide': ZeroDivisionError: division by zero" in text
    assert "<pycall at strategy.yaml:7>, line 2: 1 / a" in text
    assert "SystemExit: 3" in text
    assert "read-only" in text
    assert (tmp_path / "kept.txt").read_text() == "at exit"


def test_a_syntax_error_fails_init(serial_program):
    lines = serial_program("plugins: {pycall: {on_event: {a: 'x = = 1'}}}", "", exit_status=2)
    assert "SyntaxError" in lines[-1]
