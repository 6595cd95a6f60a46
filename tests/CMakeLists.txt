# The suite makes thousands of programs, so cpu interprets them unless a test asks for the compiler. No test
# touches the user's cache.
file(CONFIGURE OUTPUT environment.cmake @ONLY CONTENT [[
set(ENV{HEXACT_CC} none)
set(ENV{HEXACT_CACHE_DIR} "@PROJECT_BINARY_DIR@/tests/cache")
]])
set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

add_executable(conformance conformance.c)
target_link_libraries(conformance PRIVATE hexact_conformance)
set_target_properties(conformance PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# hexact_add_conformance(NAME BACKEND [REQUIRED] [OPTIONS --level quick ...] [ENVIRONMENT NAME=VALUE ...])
# adds the test conformance_NAME. A back end that is missing is skipped, unless it is REQUIRED.
function(hexact_add_conformance name backend)
  cmake_parse_arguments(PARSE_ARGV 2 suite REQUIRED "" "OPTIONS;ENVIRONMENT")
  add_test(NAME conformance_${name} COMMAND conformance ${backend} ${suite_OPTIONS})
  set_tests_properties(conformance_${name} PROPERTIES ENVIRONMENT "${suite_ENVIRONMENT}")
  if(NOT suite_REQUIRED)
    set_tests_properties(conformance_${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

hexact_add_conformance(ref ref REQUIRED OPTIONS --level quick)
hexact_add_conformance(cuda cuda)

if(COMMAND hexact_add_native_module)
  add_subdirectory(emulator)
endif()

# More ranks than cores, also as root. A failed assertion aborts, so that the launcher ends the other ranks.
set(launch_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_mpi_yield_when_idle=1 OMP_NUM_THREADS=1 CMOCKA_TEST_ABORT=1
  ASAN_OPTIONS=detect_leaks=0) # Open MPI leaks; mpi/starvation.c counts the library's own blocks

add_subdirectory(calls) # these need no cmocka
add_subdirectory(cli)
add_subdirectory(flow)
add_subdirectory(fuzz)
add_subdirectory(install)
add_subdirectory(omp)
add_subdirectory(python)
add_subdirectory(released)

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  hexact_part(tests OFF "cmocka (Debian: libcmocka-dev)")
  return()
endif()
hexact_part(tests ON "")

# A cmocka program on the public API, built as test_NAME. Exit status 77 reports it skipped.
function(hexact_add_test_program name)
  add_executable(test_${name} ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(test_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(test_${name} PRIVATE hexact ${CMOCKA_LIBRARY} m)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

function(hexact_add_test name)
  hexact_add_test_program(${name} ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_subdirectory(host)
add_subdirectory(language)
add_subdirectory(mesh)
add_subdirectory(core)
add_subdirectory(files)
add_subdirectory(cpu)
add_subdirectory(programs)
if(COMMAND hexact_add_native_module)
  add_subdirectory(native)
endif()
add_subdirectory(fork)
add_subdirectory(verify)
if(TARGET hexact::mpi)
  add_subdirectory(mpi)
endif()
