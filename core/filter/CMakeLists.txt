pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

add_library(tailrace_filter OBJECT
  codec.c convert.c crc.c decode.c digest.c fingerprint.c numbers.c scaling.c view.c)
target_link_libraries(tailrace_filter PUBLIC tailrace_base MPI::MPI_C PkgConfig::ISAL
                                             PkgConfig::XXHASH PkgConfig::ZSTD m)
