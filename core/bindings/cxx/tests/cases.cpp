// tailrace-cxx-cases NAME: one use of <tailrace.hpp> on two ranks. test_cxx.py reads the files.
#include <tailrace.hpp>

#include <complex>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>
#include <numeric>
#include <optional>
#include <span>

namespace {

using tailrace::in, tailrace::inout, tailrace::out;

int rank;

void expect(bool holds, const std::string &what) {
    if (holds) return;
    std::cerr << "rank " << rank << ": " << what << '\n';
    tr_abort(1);
}

template <class Call> void expect_error(tr_status status, const char *words, Call call) {
    try {
        call();
    } catch (const tailrace::error &e) {
        return expect(e.status() == status && std::strstr(e.what(), words), e.what());
    }
    expect(false, std::string("no error with: ") + words);
}

tailrace::session start(const std::string &yaml) {
    return tailrace::session::from_text("logging: 'off'\n" + yaml, MPI_COMM_WORLD);
}

// What the header uses of std::mdspan, with the columns reversed so that element 0 is not first.
struct mirrored_span {
    using index_type = int;
    using reference = double &;
    double *cells;
    static constexpr std::size_t rank() { return 2; }
    static constexpr bool is_always_strided() { return true; }
    double *const &data_handle() const { return cells; }
    bool empty() const { return false; }
    int extent(std::size_t d) const { return d ? 3 : 2; }
    int stride(std::size_t d) const { return d ? -1 : 3; }
    auto mapping() const {
        return [](int i, int j) { return 3 * i + 2 - j; };
    }
};

// What it uses of a Kokkos::View with LayoutLeft.
struct counted_view {
    std::shared_ptr<std::vector<double>> cells;
    static constexpr std::size_t rank() { return 2; }
    double *data() const { return cells->data(); }
    long use_count() const { return cells.use_count(); }
    std::size_t extent(std::size_t d) const { return d ? 3 : 2; }
    std::size_t stride(std::size_t d) const { return d ? 2 : 1; }
};

std::vector<double> counting(std::size_t count) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 100 * rank);
    return values;
}

struct particle {
    double mass;
    std::int32_t id;
};

void types() {
    enum class phase : std::int16_t { solid = 1, liquid = -2 };
    auto io = start(R"(
metadata: {world: MPI_Comm}
data: {flag: any, phase: any, big: any, z: any, text: string, path: string, part: string,
       label: {type: string, size: 8}, bytes: any, grid: any, pairs: any,
       particles: {type: array, size: 2, subtype: {type: struct, members: [mass: double, id: int]}}}
streams:
  out: {on_event: save, file: types.h5, communicator: $world,
        write: [flag, phase, big, z, text, path, part, label, bytes, grid, pairs, particles]}
  back: {on_event: load, file: types.h5, read: [label, particles]}
)");
    const float grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    char label[8] = "ion";
    io.expose("world", io.comm());
    io.event("save", out("flag", true), out("phase", phase::liquid), out("big", UINT64_MAX),
             out("z", std::complex<float>(1, -2)), out("text", "a literal"),
             out("path", std::filesystem::path("a") / "b"),
             out("part", std::string_view("only this", 4)), out("label", label),
             out("bytes", std::array{std::byte{1}, std::byte{255}}), out("grid", grid),
             out("pairs", std::vector<std::array<long, 2>>{{1, 2}, {3, 4}, {5, 6}}),
             out("particles", std::vector<particle>{{0.5, 7}, {1.5, 8}}));
    std::vector<particle> particles(2);
    std::strcpy(label, "1234567");
    io.event("load", in("label", label), in("particles", particles));
    expect(label == std::string("ion") && particles[1].mass == 1.5 && particles[1].id == 8, "read");
}

constexpr const char *blocks = R"(
metadata: {step: int}
data: {a: &block {type: array, subtype: double, size: [2, 3], global: concatenate},
       b: *block, c: *block, d: *block, e: *block}
streams:
  all: {on_event: save, file: views.h5, write: [a, b, c, d, e]}
  one: {on_event: one, file: 'one-${step}.h5', write: [a]}
  back: {on_event: load, file: views.h5, read: [a]}
)";

void views() {
    auto io = start(blocks);
    auto cells = counting(20);
    const counted_view left{std::make_shared<std::vector<double>>(counting(6))};
    io.event("save", out("a", std::span(cells).subspan(1, 6)),
             out("b", tailrace::view(cells.data(), 2, 3)),
             out("c", tailrace::view(&cells[6], 2, 3).with_strides(5, 1)),
             out("d", mirrored_span{cells.data()}), out("e", left));
    std::vector<double> transposed(6);
    io.event("load", in("a", tailrace::view(transposed.data(), 2, 3).with_strides(1, 2)));
    for (double &value : transposed) value -= 100 * rank;
    expect(transposed == std::vector<double>{1, 4, 2, 5, 3, 6}, "a read through strides");
    expect(io.shape("a") == std::vector<std::int64_t>{2, 3}, "shape()");
}

void mistakes() {
    auto io = start(blocks);
    const auto good = counting(6);
    const std::vector<float> floats(6);
    io.expose("step", 1);
    expect_error(TR_ERR_VALUE, "holds float", [&] { io.event("one", out("a", floats)); });
    expect_error(TR_ERR_VALUE, "is (5), but the strategy says (2, 3)",
                 [&] { io.event("one", out("a", counting(rank ? 5 : 6))); });
    expect_error(TR_ERR_VALUE, "is (3, 2)",
                 [&] { io.event("one", out("a", tailrace::view(good.data(), 3, 2))); });
    expect_error(TR_ERR_VALUE, "holds uint64", [&] { io.expose("step", good.size()); });
    expect_error(TR_ERR_STRATEGY, "streems", [] { start("streems: {}"); });
    io.event("one", out("step", 2), out("a", good));
}

void transactions() {
    auto io = start(blocks);
    const auto good = counting(6);
    const auto write = [&](int step, auto meanwhile) {
        auto open = io.begin("one");
        io.expose("step", step + 0);
        io.expose("a", good);
        if (meanwhile()) open.end();
    };
    const auto throws = []() -> bool {
        throw tailrace::error(TR_ERR_VALUE, "an exception of mine");
    };
    expect_error(TR_ERR_VALUE, "an exception", [&] { write(1, [&] { return rank || throws(); }); });
    if (rank)
        write(2, [] { return false; });
    else
        expect_error(TR_ERR_VALUE, "never ended", [&] { write(2, [] { return true; }); });
    write(3, [&] {
        io.expose("a", counting(6));
        const std::vector<double> in_its_place(6, -1);
        return in_its_place[0] < 0;
    });
    expect_error(TR_ERR_VALUE, "keep it in a variable", [&] {
        auto open = io.begin("one");
        io.expose("a", counted_view{std::make_shared<std::vector<double>>(6)});
    });
}

void lifetimes() {
    auto io = start(blocks);
    auto cells = counting(6);
    std::optional<tailrace::loan> kept;
    {
        auto lent = io.share(inout("a", cells));
        cells[0] = -1;
        io.event("one", out("step", 1));
        kept = std::move(lent);
    }
    io.event("one", out("step", 2));
    kept = io.share(out("b", cells));
    expect_error(TR_ERR_VALUE, "'a' is not shared", [&] { io.event("one"); });
    tailrace::session moved = std::move(io);
    /* NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move): that is the test. */
    expect_error(TR_ERR_STATE, "moved from", [&] { io.flush(); });
    moved.finalize();
    moved.finalize();
    kept->reclaim();
    expect_error(TR_ERR_STATE, "finalized", [&] { moved.event("one"); });
}

// Rank 1 goes on to the barrier, where rank 0 would never arrive if it tried to finalize.
void unwinding() {
    std::optional<tailrace::session> survivor;
    try {
        auto io = start("");
        if (rank == 0) throw std::runtime_error("only here");
        survivor = std::move(io);
    } catch (const std::runtime_error &) {
        std::cout << "caught" << std::endl;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    tr_abort(7);
}

} // namespace

int main(int argc, char **argv) try {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const std::map<std::string, void (*)()> cases = {
        {"types", types},         {"views", views},         {"mistakes", mistakes},
        {"lifetimes", lifetimes}, {"unwinding", unwinding}, {"transactions", transactions}};
    if (argv[1] != std::string("outliving")) {
        cases.at(argv[1])();
        return MPI_Finalize();
    }
    auto io = start(R"(
data: {a: {type: array, subtype: double, size: 6, global: concatenate}}
streams: {out: {write: a, file: late.h5, async: thread}}
)");
    io.expose("a", counting(6));
    return MPI_Finalize();
} catch (const std::exception &e) {
    expect(false, e.what());
}
