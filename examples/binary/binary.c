/* Two stars orbit each other in clouds of gas, and sweep up a disk of dust.
 *
 * The gas lies on two levels of blocks. The finer level follows the stars, so its boxes and their
 * owners change with every output. Each rank keeps its own grains of dust, until a star takes them.
 *
 * usage: binary-stars STRATEGY OUTPUTS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tailrace.h>

enum { SIDE = 16, GHOST = 1, WIDE = SIDE + 2 * GHOST, MOST_BLOCKS = 256 };
enum { GRAINS = 6000, STEPS_PER_OUTPUT = 100 };

static const double DT = 0.004, ORBIT = 0.5, SOFTENING = 0.12, CAPTURE = 0.08;
static const double CORNER[3] = {-1, -2, -2}; /* Arrays have z first, as C has them. */
static const int COARSE_CELLS[3] = {32, 64, 64};
static const double COARSE_SPACING = 0.0625;

typedef struct level {
    int count;
    int starts[MOST_BLOCKS][3], sizes[MOST_BLOCKS][3];
    double *blocks[MOST_BLOCKS];
} level;

typedef struct dust {
    int count;
    double position[GRAINS][3], velocity[GRAINS][3]; /* With x first, as VTK has them. */
} dust;

static int rank, ranks;

/* Each star has half of the mass, so they turn one radian in a unit of time. */
static double distance(int star, double time, const double point[3], double to_star[3]) {
    to_star[0] = ORBIT * cos(time + star * M_PI) - point[0];
    to_star[1] = ORBIT * sin(time + star * M_PI) - point[1];
    to_star[2] = -point[2];
    return hypot(hypot(to_star[0], to_star[1]), to_star[2]);
}

static double density(double time, const int start[3], const double offset[3], double spacing) {
    double point[3], to_star[3], sum = 0;
    for (int d = 0; d < 3; d++) point[2 - d] = CORNER[d] + (start[d] + offset[d]) * spacing;
    for (int star = 0; star < 2; star++)
        sum += pow(1 + pow(distance(star, time, point, to_star) / SOFTENING, 2), -2.5);
    return sum;
}

static void fill_block(double *cell, const int start[3], double time, double spacing) {
    for (int z = -GHOST; z < SIDE + GHOST; z++)
        for (int y = -GHOST; y < SIDE + GHOST; y++)
            for (int x = -GHOST; x < SIDE + GHOST; x++)
                *cell++ = density(time, start, (double[]){z + 0.5, y + 0.5, x + 0.5}, spacing);
}

/* The coarse level covers everything, and the fine one what is dense. Ranks take blocks in turn. */
static void regrid(level *l, int refinement, double time) {
    const double spacing = COARSE_SPACING / refinement, middle[3] = {8, 8, 8};
    while (l->count > 0) free(l->blocks[--l->count]);
    int start[3], number = 0;
    for (start[0] = 0; start[0] < COARSE_CELLS[0] * refinement; start[0] += SIDE)
        for (start[1] = 0; start[1] < COARSE_CELLS[1] * refinement; start[1] += SIDE)
            for (start[2] = 0; start[2] < COARSE_CELLS[2] * refinement; start[2] += SIDE) {
                if (refinement > 1 && density(time, start, middle, spacing) < 5e-4) continue;
                if (number++ % ranks != rank) continue;
                for (int d = 0; d < 3; d++) {
                    l->starts[l->count][d] = start[d];
                    l->sizes[l->count][d] = SIDE;
                }
                double *block = l->blocks[l->count++] = malloc(sizeof(double[WIDE][WIDE][WIDE]));
                if (!block) abort();
                fill_block(block, start, time, spacing);
            }
}

static void scatter(dust *d) {
    for (int grain = rank; grain < GRAINS; grain += ranks, d->count++) {
        double radius = 0.8 + grain / (double)GRAINS, angle = 2.399963 * grain;
        double *x = d->position[d->count], *v = d->velocity[d->count];
        x[0] = radius * cos(angle);
        x[1] = radius * sin(angle);
        v[0] = -sin(angle) / sqrt(radius);
        v[1] = cos(angle) / sqrt(radius);
    }
}

static void move(dust *d, double time) {
    int kept = 0;
    for (int i = 0; i < d->count; i++) {
        double to_star[3], nearest = INFINITY;
        for (int star = 0; star < 2; star++) {
            double r = distance(star, time, d->position[i], to_star);
            nearest = fmin(nearest, r);
            for (int k = 0; k < 3; k++) d->velocity[i][k] += DT * 0.5 * to_star[k] / (r * r * r);
        }
        for (int k = 0; k < 3; k++) {
            d->position[kept][k] = d->position[i][k] + DT * d->velocity[i][k];
            d->velocity[kept][k] = d->velocity[i][k];
        }
        kept += nearest > CAPTURE;
    }
    d->count = kept;
}

static void output(tr_io *io, double time, const level *coarse, const level *fine, const dust *d) {
    tr_begin(io, "output");
    tr_expose(io, "time", &time);
    tr_expose(io, "coarse_count", &coarse->count);
    tr_expose(io, "coarse_starts", coarse->starts);
    tr_expose(io, "coarse_sizes", coarse->sizes);
    tr_expose(io, "coarse", (const void *)coarse->blocks);
    tr_expose(io, "fine_count", &fine->count);
    tr_expose(io, "fine_starts", fine->starts);
    tr_expose(io, "fine_sizes", fine->sizes);
    tr_expose(io, "fine", (const void *)fine->blocks);
    tr_expose(io, "grains", &d->count);
    tr_expose(io, "position", d->position);
    tr_expose(io, "velocity", d->velocity);
    tr_end(io);
}

int main(int argc, char **argv) {
    long outputs = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (outputs < 1) {
        (void)fputs("usage: binary-stars STRATEGY OUTPUTS\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    tr_io *io;
    tr_init(&io, argv[1], &world);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);

    static level coarse, fine;
    static dust disk;
    scatter(&disk);
    for (long step = 0; step < outputs * STEPS_PER_OUTPUT;) {
        move(&disk, DT * (double)step++);
        if (step % STEPS_PER_OUTPUT != 0) continue;
        regrid(&coarse, 1, DT * (double)step);
        regrid(&fine, 2, DT * (double)step);
        output(io, DT * (double)step, &coarse, &fine, &disk);
    }
    tr_finalize(io);
    MPI_Finalize();
    return 0;
}
