/* The fields through hand-written ADIOS2: deferred puts in one BP5 step. parameters=K=V,K=V. */
#include "data.h"

#include <adios2_c.h>

static bench_fields fields;
static adios2_adios *adios;

static void check(bool succeeded) {
    if (!succeeded) bench_fail("ADIOS2", "a call failed");
}

static void write_file(bench *b, const char *path) {
    size_t shape[2] = {(size_t)b->whole[0], (size_t)b->whole[1]};
    size_t start[2] = {(size_t)b->offset[0], (size_t)b->offset[1]};
    size_t count[2] = {(size_t)b->local[0], (size_t)b->local[1]};
    adios2_io *io = adios2_declare_io(adios, path);
    check(io && !adios2_set_engine(io, "BP5"));
    check(!adios2_set_parameters(io, bench_text("parameters", "")));
    adios2_engine *engine = adios2_open(io, path, adios2_mode_write);
    adios2_step_status step;
    check(engine && !adios2_begin_step(engine, adios2_step_mode_append, -1, &step));
    for (int f = 0; f < fields.count; f++) {
        adios2_variable *variable =
            adios2_define_variable(io, bench_field_name(f), adios2_type_double, 2, shape, start,
                                   count, adios2_constant_dims_true);
        check(!adios2_put(engine, variable, bench_field(b, &fields, f), adios2_mode_deferred));
    }
    check(!adios2_end_step(engine) && !adios2_close(engine));
    adios2_bool removed;
    check(!adios2_remove_io(&removed, adios, path));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    fields = bench_make_fields(&b);
    adios = adios2_init_mpi(MPI_COMM_WORLD);
    check(adios);
    bench_write(&b, write_file);
    check(!adios2_finalize(adios));
    bench_close(&b);
    return 0;
}
