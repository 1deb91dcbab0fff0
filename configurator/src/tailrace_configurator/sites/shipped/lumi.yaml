tailrace_profile: 1
name: lumi
title: LUMI
operator: CSC
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - LUMI-P is four file systems with the same figures. A project lives on one of them.
  - LUMI-F is billed at ten times the rate of scratch. An older guide gives it 58 OSTs.
  - 160 of the LUMI-C nodes have 512 GiB or 1 TiB of memory.
  - Nodes have no disk. /tmp is in memory, and counts against the job's.
  - The processors are zen3, but the central Spack installation builds for zen2.
  - A container must bind a data directory by its whole project path. Binding /scratch alone fails.
nodes: {partition: lumi-c, request: [--partition=standard], count: 2048, cores: 128, memory: 256GiB, gpus: 0}
local_storage: []
partitions:
  - name: lumi-g
    nodes: {request: [--partition=standard-g], count: 2978, cores: 64, memory: 512GiB, gpus: 4}
    local_storage: []
    spack_target: zen2
filesystems:
  - name: lumi-p
    kind: lustre
    mount: /scratch
    aliases: [/project, /pfs/lustrep1, /pfs/lustrep2, /pfs/lustrep3, /pfs/lustrep4]
    role: scratch
    capacity: 18PB
    purge_after: 90d
    osts: 32
    mdts: 2
    user_striping: true
    default_layout: &one-stripe
      - {stripe_count: 1, stripe_size: 1MiB}
    write_bandwidth: 240GB/s
    advice: &advice
      many_files:
        - {stripe_count: 1}
      count_divides_ranks: true
      min_stripe_size: 512KiB
  - name: lumi-f
    kind: lustre
    mount: /flash
    aliases: [/pfs/lustref1]
    role: scratch
    capacity: 8.5PB
    purge_after: 30d
    osts: 72
    flash_osts: 72
    mdts: 4
    user_striping: true
    default_layout: *one-stripe
    write_bandwidth: 2TB/s
    advice: *advice
scheduler: {kind: slurm, launcher: srun}
mpi: {family: cray-mpich, version: 8.1.29, abi: mpich, io: cray, abi_module: cray-mpich-abi, environment: {FI_CXI_RX_MATCH_MODE: hybrid}}
container:
  runtime: singularity
  version: 4.1.3
  user_namespaces: false
  image_mpi: mpich
  launches:
    - name: image-mpi
      mpi: image
      multi_node: true
      setup:
        - The image's own MPI has a fifth of Cray MPICH's bandwidth in LUMI's example. Spack's installation (KIT_MODE=native) has all of it.
      launcher_arguments: [--mpi=pmi2]
      command: [singularity, exec]
    - name: host-mpi
      mpi: host
      multi_node: true
      modules: [singularity-bindings]
      setup:
        - Install the module singularity-bindings with EasyBuild. It binds /opt/cray, /var/spool and some 40 host libraries, libyaml among them.
        - Its version 24.03 names ROCm and JSON libraries that LUMI no longer has, and was reported to fail in June 2026. Use a later one, or correct its paths.
      command: [singularity, exec]
spack: {target: zen2}
sources:
  - title: LUMI user guide, hardware/lumic.md and lumig.md
    url: https://github.com/Lumi-supercomputer/lumi-userguide
    date: 2024-10-15
    facts: [nodes, partitions, local_storage]
  - title: LUMI user guide, storage
    url: https://github.com/Lumi-supercomputer/lumi-userguide
    date: 2024-10-15
    facts:
      - filesystems.lumi-p.purge_after
      - filesystems.lumi-f.purge_after
      - filesystems.lumi-p.advice
      - filesystems.lumi-f.advice
  - title: LUMI training materials, 203-Lustre.md and 205-Containers.md
    url: https://github.com/Lumi-supercomputer/LUMI-training-materials
    date: 2026-04-22
    facts: [filesystems, container]
  - title: LUMI user guide, runjobs/scheduled-jobs/container-jobs.md
    url: https://github.com/Lumi-supercomputer/lumi-userguide
    date: 2024-10-15
    facts: [scheduler, mpi, container.launches]
  - title: LUMI's EasyBuild recipe singularity-bindings-24.03.eb
    url: https://github.com/Lumi-supercomputer/LUMI-EasyBuild-contrib
    date: 2026-05-04
    facts: [mpi.version]
  - title: LUMI's EasyBuild recipe singularity-bindings-24.03.eb, and a user's report on it
    url: https://github.com/Lumi-supercomputer/LUMI-EasyBuild-contrib/issues/422
    date: 2026-06-20
    facts: [container.launches.host-mpi.setup]
  - title: LUMI user guide, software/installing/spack.md
    url: https://github.com/Lumi-supercomputer/lumi-userguide
    date: 2024-10-15
    facts: [spack, partitions.lumi-g.spack_target]
  - title: libfabric's manual, fi_cxi(7), for the machine's Slingshot 11 network
    url: https://github.com/ofiwg/libfabric
    derived: true
    facts: [mpi.environment]
  - title: LUMI user guide, runjobs/scheduled-jobs/partitions.md
    url: https://github.com/Lumi-supercomputer/lumi-userguide
    facts: [nodes.request, partitions.lumi-g.nodes.request]
  - title: Paths in public job scripts for LUMI
    derived: true
    facts: [filesystems.lumi-p.aliases]
