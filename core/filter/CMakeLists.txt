pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

add_library(tailrace_filter OBJECT
  accumulator.c codec.c convert.c crc.c decode.c digest.c fingerprint.c numbers.c rounding.c
  scaling.c view.c
  bounce/copy.c bounce/locate.c bounce/buffers.c bounce/slab.c)
# A sum must have the same bits in a vector's lanes as outside them, and on any processor. These
# files mask floating-point traps themselves, which lets their conditional loops be vectorised.
set_source_files_properties(accumulator.c rounding.c PROPERTIES
                            COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(tailrace_filter PRIVATE fingerprint_avx2.c)
  set_source_files_properties(fingerprint_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
target_link_libraries(tailrace_filter PUBLIC tailrace_base tailrace_device MPI::MPI_C PkgConfig::ISAL
                                             PkgConfig::XXHASH PkgConfig::ZSTD m)
