# The development toolchain. ci/toolchain creates it; ci/env runs commands in it.
name: tailrace
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Compilers and build tools
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - cmake >=3.25
  - ninja
  - make
  - pkg-config
  # Libraries
  - mpich 5.*
  - yaml
  - isa-l
  - xxhash
  - zstd
  - zlib
  - blosc
  - hdf5 1.14.* mpi_mpich*
  - libpnetcdf * mpi_mpich*
  - libnetcdf * mpi_mpich*
  - libadios2 * mpi_mpich*
  # The benchmarks' peer
  - parallelio * mpi_mpich*
  # Each format's own reader
  - python 3.12.*
  - pip
  - numpy
  - mpi4py
  - h5py * mpi_mpich*
  - netcdf4
  - adios2 * mpi_mpich*
  - xarray
  - cftime
  - matplotlib-base
  # Tests and checks
  - cmocka
  - pytest
  - pytest-xdist
  - pyyaml
  - strace
  - valgrind
  - clang-format 21.*
  - clang-tools 21.*
  - ruff
  - mypy
  - shellcheck
  - nodejs 22.*
