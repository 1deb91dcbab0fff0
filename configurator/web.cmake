# The wheel's copy of the web UI. Without Node.js the wheel is made all the same, and
# `tailrace serve` then says how to get the UI. TAILRACE_WEB_UI=required in the environment makes
# that an error, and TAILRACE_WEB_UI=off leaves the UI out.
function(tailrace_add_web_ui)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/../web")
  set(copy "${CMAKE_CURRENT_BINARY_DIR}/web")
  # What `make web` has built is packed with the Python files.
  if(NOT SKBUILD_STATE STREQUAL "wheel" OR "$ENV{TAILRACE_WEB_UI}" STREQUAL "off"
     OR EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/src/tailrace_configurator/web/index.html")
    return()
  endif()
  set(severity WARNING)
  if("$ENV{TAILRACE_WEB_UI}" STREQUAL "required")
    set(severity FATAL_ERROR)
  endif()
  find_program(NPM npm NO_CMAKE_SYSTEM_PATH)
  if(NOT NPM OR NOT EXISTS "${source}/package.json")
    message(${severity} "The web UI is not built: building it needs npm on PATH and the web folder.")
    return()
  endif()

  file(COPY "${source}/" DESTINATION "${copy}" PATTERN node_modules EXCLUDE PATTERN test-results EXCLUDE)
  execute_process(COMMAND "${NPM}" ci --ignore-scripts --no-audit --no-fund --fetch-retries=1
    WORKING_DIRECTORY "${copy}" TIMEOUT 900 RESULT_VARIABLE failed)
  if(NOT failed)
    execute_process(COMMAND "${NPM}" run build -- --outDir dist
      WORKING_DIRECTORY "${copy}" RESULT_VARIABLE failed)
  endif()
  if(failed)
    message(${severity} "The web UI is not built: npm failed. It needs Node.js 20.19 and npm's registry.")
  else()
    install(DIRECTORY "${copy}/dist/" DESTINATION tailrace_configurator/web)
  endif()
endfunction()

tailrace_add_web_ui()
