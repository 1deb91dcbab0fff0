// For callgrind: bench-typed_calls NAME COUNT exposes NAME, which triggers nothing, COUNT times in
// repeat(). "step", "vector" and "view" go through <tailrace.hpp>. After "c-", the same share is
// described by hand and goes through tr_expose_as().
#include <tailrace.hpp>

#include <cstdlib>
#include <iostream>

namespace {

std::vector<double> cells;

void in_c(tr_io *io, const char *name, void *data, const tr_buffer &layout) {
    if (tr_expose_as(io, name, data, TR_OUT, &layout) != TR_OK) std::abort();
}

tr_buffer layout_of(tr_kind element, std::int64_t element_bytes, int rank) {
    tr_buffer layout{};
    layout.size = sizeof layout;
    layout.element = element;
    layout.element_bytes = element_bytes;
    layout.rank = rank;
    return layout;
}

void step_in_c(tailrace::session &, tr_io *io, int i) {
    in_c(io, "step", &i, layout_of(TR_INT32, sizeof i, 0));
}

void vector_in_c(tailrace::session &, tr_io *io, int) {
    tr_buffer layout = layout_of(TR_FLOAT64, sizeof(double), 1);
    layout.shape[0] = static_cast<std::int64_t>(cells.size());
    layout.strides[0] = sizeof(double);
    in_c(io, "sized", cells.data(), layout);
}

void view_in_c(tailrace::session &, tr_io *io, int) {
    tr_buffer layout = layout_of(TR_FLOAT64, sizeof(double), 2);
    layout.shape[0] = layout.shape[1] = 10;
    layout.strides[0] = sizeof(double);
    layout.strides[1] = 10 * sizeof(double);
    layout.flags = TR_BUFFER_STRIDED;
    in_c(io, "sized", cells.data(), layout);
}

void step(tailrace::session &io, tr_io *, int i) { io.expose("step", i); }
void vector(tailrace::session &io, tr_io *, int) { io.expose("sized", cells); }
void view(tailrace::session &io, tr_io *, int) {
    io.expose("sized", tailrace::view(cells.data(), 10, 10).with_strides(1, 10));
}

using call = void (*)(tailrace::session &, tr_io *, int);

} // namespace

extern "C" __attribute__((noinline)) void repeat(call once, tailrace::session &io, int count) {
    tr_io *handle = io.handle();
    for (int i = 0; i < count; i++) once(io, handle, i);
}

int main(int argc, char **argv) try {
    const std::pair<std::string_view, call> calls[] = {
        {"step", step},        {"vector", vector},        {"view", view},
        {"c-step", step_in_c}, {"c-vector", vector_in_c}, {"c-view", view_in_c}};
    tailrace::session io("strategy.yaml");
    cells.resize(100);
    io.expose("n", 8);
    for (const auto &[name, once] : calls) {
        if (argc != 3 || name != argv[1]) continue;
        for (int i = 0; i < 3; i++) once(io, io.handle(), i); // Types are evaluated and kept.
        repeat(once, io, std::stoi(argv[2]));
    }
} catch (const std::exception &problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
