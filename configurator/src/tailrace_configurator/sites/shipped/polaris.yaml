tailrace_profile: 1
name: polaris
title: Polaris
operator: ALCF
origin: documentation
notes:
  - Taken from public documentation, not from measurement, and not checked on the machine.
  - Eagle's target counts, capacity and bandwidth come from a paragraph that is commented out in the guide, and may be stale.
  - The local bandwidth is one drive's rating. A node has two, in RAID 0.
  - The container recipe binds the host's /opt, which hides anything that an image installs there.
nodes: {count: 560, cores: 32, memory: 512GiB, gpus: 4, cpu: AMD EPYC 7543P}
local_storage:
  - kind: ssd
    path: /local/scratch
    capacity: 3.2TB
    write_bandwidth: 3.3GB/s
    read_bandwidth: 3.3GB/s
    wiped_at_job_end: true
filesystems:
  - name: eagle
    kind: lustre
    mount: /lus/eagle
    aliases: [/eagle]
    role: project
    request: -l filesystems=home:eagle
    capacity: 100PB
    osts: 160
    mdts: 40
    write_bandwidth: 650GB/s
scheduler: {kind: pbs, launcher: mpiexec}
mpi: {family: cray-mpich, abi: mpich, io: cray, abi_module: cray-mpich-abi, environment: {FI_CXI_RX_MATCH_MODE: hybrid}}
container:
  runtime: apptainer
  version: 1.4.1
  module_paths: [/soft/modulefiles]
  modules: [spack-pe-base, apptainer]
  directives: [-l singularity_fakeroot=true]
  environment: {APPTAINER_TMPDIR: /local/scratch, APPTAINER_CACHEDIR: /local/scratch}
  compute_nodes_only: true
  build_arguments: [--fakeroot]
  image_mpi: mpich
  launches:
    - name: host-mpi
      mpi: host
      multi_node: true
      modules: [cray-mpich-abi]
      launcher_arguments: [--hostfile, $PBS_NODEFILE]
      command: [apptainer, exec, --fakeroot]
      binds: [/opt, /var/run/palsd]
      library_path: [$CRAY_LD_LIBRARY_PATH, $LD_LIBRARY_PATH, /opt/cray/pe/pals/1.2.12/lib]
spack: {target: zen3}
sources:
  - title: ALCF user guides, polaris/index.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [nodes, local_storage]
  - title: ALCF user guides, data-management/filesystem-and-storage/index.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [filesystems, local_storage, scheduler]
  - title: ALCF user guides, polaris/containers/containers.md
    url: https://github.com/argonne-lcf/user-guides
    date: 2026-08-19
    facts: [container, mpi, scheduler]
  - title: The CPU generation in ALCF's overview, as archspec spells it
    url: https://github.com/archspec/archspec-json
    date: 2026-08-19
    derived: true
    facts: [spack]
  - title: libfabric's manual, fi_cxi(7), for the machine's Slingshot 11 network
    url: https://github.com/ofiwg/libfabric
    derived: true
    facts: [mpi.environment]
