enable_language(Fortran)

# instantiate(TEMPLATE MODULE): one more module from a template. Their generic names join in `pio`.
macro(instantiate template module)
  configure_file(${template}.f90.in ${module}.f90 @ONLY)
  list(APPEND instances "${CMAKE_CURRENT_BINARY_DIR}/${module}.f90")
  string(APPEND USES "    use ${module}\n")
endmacro()

# A file is a file_desc_t or an id, and a variable a var_desc_t or an id.
foreach(HANDLES descriptors mixed ids)
  set(FILE file)
  set(FILE_TYPE "type(file_desc_t)")
  set(NCID "file%fh")
  set(VAR varid)
  set(VAR_TYPE integer)
  set(VARID varid)
  if(HANDLES STREQUAL descriptors)
    set(VAR vardesc)
    set(VAR_TYPE "type(var_desc_t)")
    set(VARID "vardesc%varid")
  elseif(HANDLES STREQUAL ids)
    set(FILE ncid)
    set(FILE_TYPE integer)
    set(NCID ncid)
  endif()
  if(NOT HANDLES STREQUAL mixed)
    instantiate(files pio_files_${HANDLES})
  endif()
  instantiate(variables pio_variables_${HANDLES})
  # Each type with netCDF's code for it.
  foreach(pair "character(len=*);2" "integer(i2);3" "integer(i4);4" "real(r4);5" "real(r8);6"
               "integer(i8);10")
    list(GET pair 0 TYPE)
    list(GET pair 1 CODE)
    set(LENGTH 1)
    set(USED 1)
    if(CODE EQUAL 2)
      set(LENGTH "len(values)")
      set(USED "len_trim(values)")
    endif()
    instantiate(values pio_values_${HANDLES}_${CODE})
  endforeach()
endforeach()
configure_file(pio.f90.in pio.f90 @ONLY)

add_library(tailrace_piof SHARED pio_c.f90 pio_support.f90 pio_types.f90 piolib_mod.f90 values.c
            ${instances} "${CMAKE_CURRENT_BINARY_DIR}/pio.f90")
add_library(Tailrace::piof ALIAS tailrace_piof)
tailrace_fortran_target(tailrace_piof)
tailrace_pio_library(tailrace_piof piof)
# Programs pass arguments that only ParallelIO's own rearrangers have a use for.
target_compile_options(tailrace_piof PRIVATE
                       $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wno-unused-dummy-argument>)
target_link_libraries(tailrace_piof PUBLIC tailrace_pioc PRIVATE $<BUILD_INTERFACE:tailrace>)
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/tailrace_piof-modules/"
        DESTINATION "${pio_prefix}/include" FILES_MATCHING PATTERN "*.mod")

configure_file(tailrace-pio-fortran.pc.in tailrace-pio-fortran.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tailrace-pio-fortran.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
