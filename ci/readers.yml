# Programs that the tests check files with. They have an environment of their own, since they would
# hold the toolchain's libraries back. `make test` creates it.
name: tailrace-readers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cdo
  - python 3.12.*
  - pip
  - pip:
      - compliance-checker>=6
      - tensorstore
      - vtk>=9.5
      - xarray
      - zarr>=3.1
