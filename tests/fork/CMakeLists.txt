find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  return()
endif()

hexact_add_test_program(fork fork.c)
target_link_libraries(test_fork PRIVATE OpenMP::OpenMP_C)

# The rest is the environment.
function(add_fork_test name backend outcome)
  add_test(NAME fork_${name} COMMAND test_fork ${backend} ${outcome})
  set_tests_properties(fork_${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive;${ARGN}")
endfunction()

add_fork_test(cpu cpu works)
add_fork_test(cuda cuda refuses)
add_fork_test(hip hip refuses)
if(TARGET hexact_omp)
  add_fork_test(omp_host omp works HEXACT_OMP_HOST=1)
  add_fork_test(omp_gpu omp refuses HEXACT_OMP_HOST=0)
endif()
if(TARGET hexact_emulated_cuda)
  add_fork_test(emulated verify:emulated_cuda refuses HEXACT_MODULE_DIR=${PROJECT_BINARY_DIR}/tests/emulated
    HEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/native/cache)
endif()
