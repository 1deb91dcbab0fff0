tailrace_profile: 1
name: archer2
title: ARCHER2
operator: EPCC
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - The end of its service was scheduled for 2026-11-21.
  - Work is four file systems of this size, and a project lives on one. Home is not mounted on compute nodes.
  - The bandwidths are the site's medians for 2,048 ranks on 16 nodes, not peaks.
  - 584 of the nodes have 512 GB of memory. No node lists a disk, and /tmp is in memory.
nodes: {request: [--partition=standard, --qos=standard], count: 5860, cores: 128, memory: 256GB, cpu: AMD EPYC 7742}
local_storage: []
filesystems:
  - name: work
    kind: lustre
    mount: /work
    aliases: [/mnt/lustre/a2fs-work1, /mnt/lustre/a2fs-work2, /mnt/lustre/a2fs-work3, /mnt/lustre/a2fs-work4]
    role: project
    capacity: 3.4PB
    osts: 12
    user_striping: true
    default_layout:
      - {stripe_count: 1, stripe_size: 1MiB}
    write_bandwidth: 90GiB/s
    shared_file_bandwidth: 10GiB/s
    single_writer_bandwidth: 1GB/s
    advice: &advice
      shared_file:
        - {stripe_count: all}
      many_files:
        - {stripe_count: 1}
      hints: {cray_cb_write_lock_mode: 2, cray_cb_nodes_multiplier: 4}
      environment: {FI_OFI_RXM_SAR_LIMIT: 64K}
  - name: nvme
    kind: lustre
    mount: /mnt/lustre/a2fs-nvme
    role: scratch
    setup: [Apply to the site for access.]
    capacity: 1PB
    purge_after: 28d
    user_striping: true
    write_bandwidth: 150GiB/s
    shared_file_bandwidth: 10GiB/s
    advice: *advice
scheduler: {kind: slurm, launcher: srun}
mpi: {family: cray-mpich, version: 8.1.27, abi: mpich, io: cray, abi_module: cray-mpich-abi}
container:
  runtime: singularity
  image_mpi: mpich
  image_mpi_versions: [3.4.2]
  image_folder: /work
  launches:
    - name: host-mpi
      mpi: host
      multi_node: true
      modules: [cray-mpich-abi]
      launcher_arguments: [--hint=nomultithread, '--distribution=block:block']
      command: [singularity, run]
      binds: [/opt/cray, /var/spool]
      library_path:
        - /opt/cray/pe/mpich/8.1.27/ofi/gnu/9.1/lib-abi-mpich
        - /opt/cray/pe/gcc-libs
        - /opt/cray/pe/lib64
        - /opt/xpmem/lib64
        - /usr/lib64/libibverbs
        - /usr/lib64
      missing:
        - the GTL and libfabric directories for the library path
        - binds for the munge socket, four files in /etc and single host libraries, listed in the site's container guide
spack: {target: zen2}
sources:
  - title: ARCHER2 documentation, user-guide/hardware.md
    url: https://github.com/ARCHER2-HPC/archer2-docs
    date: 2026-06-24
    facts: [nodes, local_storage]
  - title: ARCHER2 documentation, user-guide/data.md and io.md
    url: https://github.com/ARCHER2-HPC/archer2-docs
    date: 2026-06-24
    facts: [filesystems]
  - title: ARCHER2 documentation, user-guide/containers.md
    url: https://github.com/ARCHER2-HPC/archer2-docs
    date: 2026-06-24
    facts: [container, mpi, scheduler]
  - title: The CPU generation in ARCHER2's hardware page, as archspec spells it
    url: https://github.com/archspec/archspec-json
    date: 2026-08-19
    derived: true
    facts: [spack]
  - title: Options and paths in public job scripts and tests for ARCHER2
    derived: true
    facts: [nodes.request, filesystems.work.aliases]
