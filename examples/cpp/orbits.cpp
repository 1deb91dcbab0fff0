// orbits STRATEGY [PARTICLES [STEPS]]: a disk of test particles around a star, shared among ranks.
#include <tailrace.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using vec3 = std::array<double, 3>;

struct disk {
    std::vector<std::int64_t> id;
    std::vector<vec3> position, velocity;
};

// Circular orbits with radii from 1 to 2, in units where GM is 1.
disk make_disk(std::int64_t first, std::int64_t end, std::int64_t total) {
    disk d;
    for (std::int64_t id = first; id < end; id++) {
        const auto angle = static_cast<double>(id);
        const double radius = 1 + angle / static_cast<double>(total), speed = 1 / std::sqrt(radius);
        d.id.push_back(id);
        d.position.push_back({radius * std::cos(angle), radius * std::sin(angle), 0});
        d.velocity.push_back({-speed * std::sin(angle), speed * std::cos(angle), 0});
    }
    return d;
}

// One leapfrog step: drift, kick, drift.
void advance(disk &d, double dt) {
    for (std::size_t i = 0; i < d.id.size(); i++) {
        vec3 &x = d.position[i], &v = d.velocity[i];
        for (std::size_t k = 0; k < 3; k++) x[k] += dt / 2 * v[k];
        const double pull = -1 / std::pow(std::hypot(x[0], x[1], x[2]), 3);
        for (std::size_t k = 0; k < 3; k++) {
            v[k] += dt * pull * x[k];
            x[k] += dt / 2 * v[k];
        }
    }
}

void run(const char *strategy, std::int64_t total, int steps) {
    using tailrace::inout, tailrace::out;
    tailrace::session io(strategy, MPI_COMM_WORLD);
    int rank = 0, ranks = 1;
    MPI_Comm_rank(io.comm(), &rank);
    MPI_Comm_size(io.comm(), &ranks);

    const std::int64_t first = total * rank / ranks, end = total * (rank + 1) / ranks;
    disk d = make_disk(first, end, total);
    io.expose("total", total);
    io.expose("first", first);
    io.expose("count", end - first);

    int step = 0;
    io.event("restart", inout("step", step), inout("position", d.position),
             inout("velocity", d.velocity));
    while (step < steps) {
        advance(d, 0.01);
        step++;
        io.event("step_done", out("step", step), out("id", d.id), out("position", d.position),
                 out("velocity", d.velocity));
    }
    io.finalize();
}

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    try {
        if (argc < 2 || argc > 4)
            throw std::invalid_argument("usage: orbits STRATEGY [PARTICLES [STEPS]]");
        run(argv[1], argc > 2 ? std::stoi(argv[2]) : 10000, argc > 3 ? std::stoi(argv[3]) : 100);
    } catch (const std::exception &problem) {
        std::cerr << "orbits: " << problem.what() << '\n';
        tr_abort(1); // The other ranks may not have this exception, and would wait.
    }
    MPI_Finalize();
}
