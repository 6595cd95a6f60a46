# These reach inside the library, so they link its archive.
function(hexact_add_program_test name)
  add_executable(test_programs_${name} ${name}.c)
  target_include_directories(test_programs_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(test_programs_${name} PRIVATE hexact_static hexact_internal ${CMOCKA_LIBRARY})
  set_target_properties(test_programs_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

hexact_add_program_test(calculus)
add_test(NAME programs_calculus COMMAND test_programs_calculus)

find_path(MPFR_INCLUDE_DIR mpfr.h)
find_library(MPFR_LIBRARY mpfr)
set(found OFF)
if(MPFR_INCLUDE_DIR AND MPFR_LIBRARY)
  set(found ON)
  hexact_add_program_test(elementary)
  target_include_directories(test_programs_elementary SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
  target_link_libraries(test_programs_elementary PRIVATE ${MPFR_LIBRARY})
  add_test(NAME programs_elementary COMMAND test_programs_elementary)
endif()
hexact_part(mpfr-tests ${found} "MPFR (Debian: libmpfr-dev)")

# tests/native runs this on the emulator too.
hexact_add_program_test(kernel)
function(hexact_add_kernel_test name backend) # the rest are its environment
  add_test(NAME programs_kernel_${name} COMMAND test_programs_kernel ${backend})
  set_tests_properties(programs_kernel_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${ARGN}")
endfunction()

foreach(backend ref cuda hip omp)
  hexact_add_kernel_test(${backend} ${backend})
endforeach()
hexact_add_kernel_test(omp_host verify:omp HEXACT_OMP_HOST=1)
get_property(sets GLOBAL PROPERTY HEXACT_INSTRUCTION_SETS)
foreach(isa IN LISTS sets)
  hexact_add_kernel_test(cpu_${isa} verify:cpu
    HEXACT_CPU_ISA=${isa} OMP_NUM_THREADS=3 HEXACT_CPU_GRAIN=1 OMP_WAIT_POLICY=passive)
endforeach()
