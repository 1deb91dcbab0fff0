# What the library cannot be built without. All that is missing is named at once, since someone who
# runs `pip install` reads only the last lines of a failed build.
set(missing "")

# MPICC chooses mpi4py's MPI too.
if(TAILRACE_WHEEL AND DEFINED ENV{MPICC})
  find_program(MPI_C_COMPILER "$ENV{MPICC}")
  if(NOT MPI_C_COMPILER)
    message(FATAL_ERROR "MPICC is '$ENV{MPICC}', which is not a program. Set it to an mpicc.")
  endif()
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 COMPONENTS C)
if(NOT MPI_C_FOUND)
  list(APPEND missing "MPI 3")
endif()

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  foreach(module yaml-0.1 libisal libxxhash>=0.8 libzstd)
    string(MAKE_C_IDENTIFIER "TAILRACE_${module}" library)
    pkg_check_modules(${library} QUIET ${module})
    if(NOT ${library}_FOUND)
      list(APPEND missing ${module})
    endif()
  endforeach()
else()
  list(APPEND missing pkg-config)
endif()

if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR
    "Tailrace cannot find: ${missing}. Load their modules, add their prefixes to "
    "CMAKE_PREFIX_PATH, or install them. These commands also install parallel HDF5:\n"
    "  apt install build-essential pkg-config libopenmpi-dev libhdf5-openmpi-dev libyaml-dev "
    "libisal-dev libxxhash-dev libzstd-dev\n"
    "  conda install -c conda-forge c-compiler cxx-compiler make pkg-config mpich "
    "'hdf5=1.14.*=mpi_mpich*' yaml isa-l xxhash zstd zlib")
endif()
