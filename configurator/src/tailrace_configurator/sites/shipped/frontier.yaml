tailrace_profile: 1
name: frontier
title: Frontier
operator: OLCF
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - The guide does not say whether the NVMe bandwidth is for one drive or for both. It is taken here as the node's.
  - The job itself must copy data to and from the NVMe drives.
  - Orion's OST count is not published. The ceiling of 450 stripes is a policy.
  - A layout set by hand without a pool goes to the small performance pool.
nodes: {count: 9856, cores: 64, usable_cores: 56, memory: 512GB, gpus: 4}
local_storage:
  - kind: nvme
    path: /mnt/bb/$USER
    capacity: 3.84TB
    write_bandwidth: 2GB/s
    read_bandwidth: 5.5GB/s
    request: -C nvme
filesystems:
  - name: orion
    kind: lustre
    mount: /lustre/orion
    role: scratch
    capacity: 679PB
    purge_after: 90d
    max_stripe_count: 450
    user_striping: true
    pools:
      - {name: performance, kind: nvme, capacity: 11.5PB, write_bandwidth: 10TB/s, read_bandwidth: 10TB/s}
      - {name: capacity, kind: hdd, capacity: 679PB, write_bandwidth: 4.6TB/s, read_bandwidth: 5.5TB/s}
    default_layout:
      - {end: 256KiB, on_mdt: true}
      - {end: 8MiB, stripe_count: 1, stripe_size: 1MiB, pool: performance, extension_size: 64MiB}
      - {end: 128GiB, stripe_count: 1, stripe_size: 1MiB, pool: capacity, extension_size: 16GiB}
      - {stripe_count: 8, stripe_size: 1MiB, pool: capacity, extension_size: 256GiB}
    write_bandwidth: 4.6TB/s
    read_bandwidth: 5.5TB/s
    advice:
      shared_file:
        - {stripe_count: inherit}
        - {from_size: 512GB, stripe_count: 8, stripe_size: 16MiB, pool: capacity}
        - {from_size: 1TB, stripe_count: 16, stripe_size: 16MiB, pool: capacity}
        - {from_size: 8TB, stripe_count: 64, stripe_size: 16MiB, pool: capacity}
        - {from_size: 16TB, stripe_count: 128, stripe_size: 16MiB, pool: capacity}
      many_files:
        - {stripe_count: inherit}
      manual_pool: capacity
scheduler: {kind: slurm, launcher: srun}
mpi: {family: cray-mpich, abi: mpich, io: cray, abi_module: cray-mpich-abi, environment: {FI_CXI_RX_MATCH_MODE: hybrid}}
container:
  runtime: apptainer
  version: 1.3.6
  image_mpi: mpich
  image_mpi_versions: [3.4.2, 4.1.2]
  launches:
    - name: site-modules
      mpi: host
      multi_node: true
      modules: [olcf-container-tools, apptainer-enable-mpi]
      command: [apptainer, exec]
      environment: {MPICH_SMP_SINGLE_COPY_MODE: NONE}
    - name: by-hand
      mpi: host
      multi_node: true
      modules: [cray-mpich-abi]
      command: [apptainer, exec]
      binds: [/opt/cray, /var/spool/slurmd, /usr/share/libdrm, $PWD]
      libraries:
        - /usr/lib64/libcxi.so.1
        - /usr/lib64/libjson-c.so.5
        - /usr/lib64/libnl-3.so.200
        - /usr/lib64/libgfortran.so.5
        - /usr/lib64/libjansson.so.4
        - /usr/lib64/libxpmem.so.0
        - /lib64/libtinfo.so.6
      library_path: [$CRAY_LD_LIBRARY_PATH, $LD_LIBRARY_PATH, /opt/cray/pe/lib64]
spack: {target: zen3}
sources:
  - title: OLCF user documentation, systems/frontier_user_guide.rst
    url: https://github.com/olcf/olcf-user-docs
    date: 2026-07-22
    facts: [nodes, local_storage, scheduler, mpi]
  - title: OLCF user documentation, data/index.rst
    url: https://github.com/olcf/olcf-user-docs
    date: 2026-07-22
    facts: [filesystems]
  - title: OLCF user documentation, software/containers_on_frontier.rst
    url: https://github.com/olcf/olcf-user-docs
    date: 2026-07-22
    facts: [container, mpi]
  - title: OLCF user documentation, software/software_list/index.rst
    url: https://github.com/olcf/olcf-user-docs
    date: 2026-07-22
    facts: [spack]
  - title: OLCF container examples, frontier/containers_on_frontier_docs
    url: https://github.com/olcf/olcf_containers_examples
    date: 2026-03-24
    facts: [container.image_mpi_versions, container.launches]
  - title: libfabric's manual, fi_cxi(7), for the machine's Slingshot 11 network
    url: https://github.com/ofiwg/libfabric
    derived: true
    facts: [mpi.environment]
