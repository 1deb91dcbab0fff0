tailrace_profile: 1
name: aurora
title: Aurora
operator: ALCF
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - The node table lists no disk. The size and backing of /tmp are not published.
  - Flare's bandwidth is a theoretical peak. DAOS's needs all 1,024 servers; 128 give about 5 TB/s.
  - DAOS is mounted at /tmp/POOL/CONTAINER, so name it by giving daos as the run directory.
  - On DAOS the site advises the object class EC_16P3GX for a shared file, and EC_16P3G32 for a file a node or a rank.
nodes: {count: 10624, cores: 104, memory: 1TiB, gpus: 6}
local_storage: []
filesystems:
  - name: flare
    kind: lustre
    mount: /lus/flare
    aliases: [/flare]
    role: project
    request: -l filesystems=flare
    capacity: 91PB
    osts: 160
    mdts: 40
    write_bandwidth: 650GB/s
  - name: daos
    kind: daos
    request: -l filesystems=flare:daos_user_fs
    setup:
      - Run launch-dfuse.sh POOL:CONTAINER in the job, which mounts it at /tmp/POOL/CONTAINER on every node.
    module_paths: [/soft/modulefiles]
    modules: [daos]
    launcher_arguments: [-genv, LD_PRELOAD=/usr/lib64/libpil4dfs.so, --no-vni]
    capacity: 230PB
    block_size: 2MiB
    write_bandwidth: 30TB/s
    advice:
      hints:
        romio_cb_write: enable
        romio_cb_read: enable
        cb_buffer_size: 16777216
        cb_config_list: '*:8'
        striping_unit: 2097152
  - {name: gecko, kind: lustre, role: home, capacity: 12PB, osts: 32, mdts: 12}
scheduler: {kind: pbs, launcher: mpiexec}
mpi: {family: mpich, io: romio, environment: {FI_CXI_RX_MATCH_MODE: hybrid}}
container:
  runtime: apptainer
  modules: [apptainer]
  compute_nodes_only: true
  build_arguments: [--fakeroot]
  image_mpi: intel-mpi
  launches:
    - name: single-node
      mpi: image
      multi_node: false
      command: [apptainer, exec]
      binds: [/usr/lib64/libpmix.so.2]
      environment:
        I_MPI_PMI_LIBRARY: /usr/lib64/libpmix.so.2
        I_MPI_HYDRA_BOOTSTRAP: pmi
        I_MPI_FABRICS: ofi
        I_MPI_OFI_PROVIDER: tcp
        FI_PROVIDER: tcp
      missing:
        - where the host's /usr/lib64 is bound in the image, to be added to LD_LIBRARY_PATH
        - a recipe for several nodes over Slingshot
spack: {target: sapphirerapids}
sources:
  - title: ALCF user guides, aurora/index.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [nodes, local_storage]
  - title: ALCF user guides, aurora/data-management/lustre/flare.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [filesystems.flare, filesystems.gecko]
  - title: ALCF user guides, aurora/data-management/daos/daos-overview.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [filesystems.daos, mpi]
  - title: ALCF user guides, aurora/running-jobs-aurora.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [scheduler, mpi]
  - title: ALCF user guides, aurora/containers/containers.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [container]
  - title: The CPU generation in ALCF's overview, as archspec spells it
    url: https://github.com/archspec/archspec-json
    date: 2026-08-19
    derived: true
    facts: [spack]
  - title: libfabric's manual, fi_cxi(7), for the machine's Slingshot 11 network
    url: https://github.com/ofiwg/libfabric
    derived: true
    facts: [mpi.environment]
  - title: Public launch scripts for DAOS on Aurora
    derived: true
    facts: [filesystems.daos.launcher_arguments]
