/* The array as an FTI level 1 checkpoint, each rank standing for a node. With hash=1 (MD5) or 2
 * (CRC-32) it is a differential one, which FTI has only at level 4. CRC-32 goes with
 * its own file format, since FTI 1.6 crashes with it in plain files. */
#include "bench.h"

#include <fti.h>
#include <stdio.h>

static void configure(const bench *b) {
    int hash = (int)bench_number("hash", 0);
    FILE *file = fopen("fti.ini", "we");
    if (!file ||
        fprintf(file,
                "[basic]\nhead = 0\nnode_size = 1\ngroup_size = %d\nckpt_dir = local\n"
                "glbl_dir = global\nmeta_dir = meta\nckpt_io = %d\nverbosity = 3\n"
                "enable_dcp = %d\ndcp_mode = %d\ndcp_block_size = 16384\ndcp_stack_size = 8\n"
                "[restart]\nfailure = 0\nexec_id = none\n"
                "[advanced]\nblock_size = 1024\ntransfer_size = 16\nlocal_test = 1\n",
                b->ranks, hash == 2 ? 3 : 1, hash > 0, hash) < 0 ||
        fclose(file) != 0)
        bench_fail("fti.ini", "cannot write it");
}

static void save(bench *b, const char *path) {
    static int id;
    (void)b, (void)path;
    if (FTI_Checkpoint(++id, bench_number("hash", 0) ? FTI_L4_DCP : FTI_L1) != FTI_DONE)
        bench_fail("FTI", "the checkpoint failed");
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    bench_array(&b);
    if (b.rank == 0) configure(&b);
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t bytes = bench_array_bytes(&b);
    if (bytes > INT32_MAX || FTI_Init("fti.ini", MPI_COMM_WORLD) != FTI_SCES ||
        FTI_Protect(0, b.data, (int32_t)bytes, FTI_CHAR) != FTI_SCES)
        bench_fail("FTI", "it cannot take this job");
    bench_save(&b, save);
    bench_close(&b); /* FTI_Finalize() would remove the files before they are checked. */
    return 0;
}
