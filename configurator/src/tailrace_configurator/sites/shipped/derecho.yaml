tailrace_profile: 1
name: derecho
title: Derecho
operator: NCAR
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - No node-local disk is listed, and the site asks that TMPDIR be on scratch.
  - The default layout is meant to suit most sizes and patterns. Few large files are preferred.
  - The processors are zen3, but the site's Spack stack builds for x86_64_v3.
  - Cray MPICH 8.1.25 to 8.1.29 is the default. Open MPI 5.0.7 is installed too.
nodes: {partition: cpu, count: 2488, cores: 128, memory: 256GB, gpus: 0, cpu: AMD EPYC 7763}
local_storage: []
partitions:
  - name: gpu
    nodes: {count: 82, cores: 64, memory: 512GB, gpus: 4}
    local_storage: []
    spack_target: x86_64_v3
filesystems:
  - name: destor
    kind: lustre
    mount: /glade/derecho/scratch
    role: scratch
    capacity: 60PB
    purge_after: 180d
    osts: 96
    mdts: 4
    user_striping: true
    default_layout:
      - {end: 16MiB, stripe_count: 1, stripe_size: 1MiB}
      - {end: 16GiB, stripe_count: 4, stripe_size: 16MiB}
      - {end: 64GiB, stripe_count: 12, stripe_size: 16MiB}
      - {stripe_count: 24, stripe_size: 16MiB}
    write_bandwidth: 300GB/s
    advice:
      shared_file:
        - {stripe_count: inherit}
      many_files:
        - {stripe_count: inherit}
  - {name: campaign, kind: gpfs, role: project}
scheduler: {kind: pbs, launcher: mpiexec}
mpi: {family: cray-mpich, abi: mpich, io: cray, modules: [cray-mpich], environment: {FI_CXI_RX_MATCH_MODE: hybrid}}
container:
  runtime: apptainer
  other_runtimes: [charliecloud, podman]
  modules: [apptainer]
  image_mpi: mpich
  launches:
    - name: host-mpi
      mpi: host
      multi_node: true
      modules: [cray-mpich]
      setup: [Load a compiler's module before cray-mpich.]
      launcher_arguments: [--no-transfer]
      command: [singularity, exec]
      binds: [/glade, /run, /opt/cray, '/usr/lib64:/host/lib64']
      library_path: [$CRAY_MPICH_DIR/lib-abi-mpich, /opt/cray/pe/lib64, $LD_LIBRARY_PATH, /host/lib64]
      environment: {MPICH_SMP_SINGLE_COPY_MODE: NONE}
spack: {target: x86_64_v3}
sources:
  - title: NCAR HPC documentation, compute-systems/derecho
    url: https://github.com/NCAR/HPC-Docs
    date: 2026-05-19
    facts: [nodes, partitions, local_storage, scheduler, mpi]
  - title: NCAR HPC documentation, storage-systems/glade
    url: https://github.com/NCAR/HPC-Docs
    date: 2026-05-19
    facts: [filesystems]
  - title: NCAR HPC documentation, user-environment/containers
    url: https://github.com/NCAR/HPC-Docs
    date: 2026-05-19
    facts: [container]
  - title: NCAR's demonstrations, containers/tutorial/apptainer/WRF/run_wrf_gcc_container.pbs
    url: https://github.com/NCAR/hpc-demos
    facts: [container.launches]
  - title: NCAR HPC documentation, package-managers/spack/spack.md
    url: https://github.com/NCAR/HPC-Docs
    date: 2026-05-19
    facts: [spack, partitions.gpu.spack_target]
  - title: libfabric's manual, fi_cxi(7), for the machine's Slingshot 11 network
    url: https://github.com/ofiwg/libfabric
    derived: true
    facts: [mpi.environment]
