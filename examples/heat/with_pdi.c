/* with_pdi YAML: the same plate as a program for PDI. It knows nothing of Tailrace. */
#include "plate.h"

#include <pdi.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    MPI_Init(&argc, &argv);
    PC_tree_t conf = PC_parse_path(argv[1]);
    PDI_init(conf);
    plate p = plate_make(MPI_COMM_WORLD, 512);
    PDI_expose("whole", p.whole, PDI_OUT);
    PDI_expose("local", p.local, PDI_OUT);
    PDI_expose("offset", p.offset, PDI_OUT);
    for (int step = 1; step <= 20; step++) {
        plate_step(&p);
        PDI_multi_expose("step_done", "step", &step, PDI_OUT, "temperature", p.temperature, PDI_OUT,
                         NULL);
    }
    PDI_finalize();
    PC_tree_destroy(&conf);
    plate_free(&p);
    MPI_Finalize();
    return 0;
}
