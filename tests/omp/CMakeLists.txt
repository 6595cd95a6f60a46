if(NOT TARGET hexact_omp)
  return()
endif()

hexact_add_conformance(omp_gpu omp ENVIRONMENT HEXACT_OMP_HOST=0)
hexact_add_conformance(omp_host omp REQUIRED ENVIRONMENT HEXACT_OMP_HOST=1)
hexact_add_conformance(verify_omp verify:omp REQUIRED OPTIONS --level quick --seed 1 ENVIRONMENT HEXACT_OMP_HOST=1)
set_tests_properties(conformance_verify_omp PROPERTIES LABELS long)

add_test(NAME omp_disabled COMMAND conformance omp --level quick)
set_tests_properties(omp_disabled PROPERTIES
  ENVIRONMENT "HEXACT_OMP_HOST=1;OMP_TARGET_OFFLOAD=disabled" PASS_REGULAR_EXPRESSION "offloads to no device")

# It must share the module's OpenMP runtime, so Clang builds it.
get_filename_component(runtime ${HEXACT_OMP_RUNTIME} DIRECTORY)
add_custom_command(OUTPUT caller DEPENDS caller.c hexact VERBATIM
  COMMAND ${HEXACT_OMP_CLANG} -std=c11 -O1 -Wall -Wextra -fopenmp ${sanitize} -D_POSIX_C_SOURCE=200809L
    -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/caller.c -o caller $<TARGET_FILE:hexact>
    ${HEXACT_OMP_RUNTIME} -lm -Wl,-rpath,$<TARGET_FILE_DIR:hexact>:${runtime})
add_custom_target(test_omp_caller ALL DEPENDS caller)
add_test(NAME omp_caller COMMAND ${CMAKE_CURRENT_BINARY_DIR}/caller)
set_tests_properties(omp_caller PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=2;KMP_INHERIT_FP_CONTROL=false")
