pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
tailrace_plugin(zarr SOURCES attributes.c codecs.c hierarchy.c layout.c parse.c print.c reader.c
                             schema.c shard_reader.c shard_writer.c values.c writer.c zarr.c
                LIBRARIES tailrace_plugin_support PkgConfig::ISAL PkgConfig::ZSTD m)

set(TAILRACE_BLOSC AUTO CACHE STRING "Read Zarr's blosc codec: ON, OFF, or AUTO if possible")
if(TAILRACE_BLOSC STREQUAL "AUTO")
  pkg_check_modules(BLOSC QUIET IMPORTED_TARGET blosc>=1.16)
elseif(TAILRACE_BLOSC)
  pkg_check_modules(BLOSC REQUIRED IMPORTED_TARGET blosc>=1.16)
endif()
if(TAILRACE_BLOSC AND BLOSC_FOUND)
  target_compile_definitions(tailrace_zarr PRIVATE TR_HAS_BLOSC)
  target_link_libraries(tailrace_zarr PRIVATE PkgConfig::BLOSC)
endif()
