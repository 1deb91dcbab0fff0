tailrace_profile: 1
name: perlmutter
title: Perlmutter
operator: NERSC
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - Only the opening sections of NERSC's pages were consulted. They are undated, and one edition describes a progressive default layout.
  - The advised stripe counts and size are spelled out in the Cori edition of the page. Perlmutter's keeps its commands and thresholds.
  - Apptainer is not offered. Images are in Docker's format, with MPICH built from source as shared libraries.
  - Compute nodes reach the community file system through Cray DVS, where flock fails. It is slower than scratch.
nodes: {partition: cpu, request: [--constraint=cpu, --qos=regular], count: 3072, cores: 128, memory: 512GB, gpus: 0, cpu: AMD EPYC 7763}
partitions:
  - name: gpu
    nodes: {request: [--constraint=gpu, --qos=regular], count: 1792, cores: 64, memory: 256GB, gpus: 4, cpu: AMD EPYC 7763}
    spack_target: zen3
filesystems:
  - name: scratch
    kind: lustre
    mount: /pscratch
    variables: [SCRATCH, PSCRATCH]
    role: scratch
    capacity: 35PB
    purge_after: 56d
    osts: 298
    flash_osts: 298
    user_striping: true
    default_layout:
      - {stripe_count: 1}
    write_bandwidth: 5TB/s
    advice:
      shared_file:
        - {stripe_count: inherit}
        - {from_size: 1GB, stripe_count: 8, stripe_size: 1MiB}
        - {from_size: 10GB, stripe_count: 24, stripe_size: 1MiB}
        - {from_size: 100GB, stripe_count: 72, stripe_size: 1MiB}
      many_files:
        - {stripe_count: inherit}
        - {from_size: 1TB, stripe_count: 72, stripe_size: 1MiB}
  - {name: cfs, kind: gpfs, mount: /global/cfs, variables: [CFS], role: project, locking: false}
scheduler: {kind: slurm, launcher: srun}
mpi: {family: cray-mpich, abi: mpich, io: cray, environment: {FI_CXI_RX_MATCH_MODE: hybrid}}
container:
  runtime: podman-hpc
  other_runtimes: [shifter]
  image_mpi: mpich
  launches:
    - name: podman-hpc
      mpi: host
      multi_node: true
      command: [podman-hpc, run, --rm, --mpi]
spack: {target: zen3}
sources:
  - title: NERSC, Perlmutter architecture
    url: https://docs.nersc.gov/systems/perlmutter/architecture
    facts: [nodes, partitions]
  - title: NERSC, Perlmutter scratch
    url: https://docs.nersc.gov/filesystems/perlmutter-scratch/
    facts: [filesystems]
  - title: NERSC, Lustre striping
    url: https://docs.nersc.gov/performance/io/lustre/
    facts: [filesystems.scratch.advice, filesystems.scratch.user_striping]
  - title: NERSC, containers
    url: https://nersc.gitlab.io/development/containers/
    facts: [container, scheduler, mpi]
  - title: podman-hpc, etc/modules.d/mpich.yaml
    url: https://github.com/NERSC/podman-hpc
    date: 2026-04-24
    facts: [container.launches, mpi]
  - title: ERF's guide, Docs/sphinx_doc/containers.rst
    url: https://github.com/erf-model/ERF
    facts: [container.launches, scheduler]
  - title: The CPU generation on NERSC's architecture page, as archspec spells it
    url: https://github.com/archspec/archspec-json
    date: 2026-08-19
    derived: true
    facts: [spack, partitions.gpu.spack_target]
  - title: libfabric's manual, fi_cxi(7), for the machine's Slingshot 11 network
    url: https://github.com/ofiwg/libfabric
    derived: true
    facts: [mpi.environment]
  - title: ImpactX's guide for Perlmutter, and NERSC's issue on HDF5's file locking
    url: https://gitlab.com/NERSC/nersc.gitlab.io/-/issues/187
    derived: true
    facts: [filesystems.cfs]
  - title: Options in public job scripts for Perlmutter
    derived: true
    facts: [nodes.request, partitions.gpu.nodes.request]
