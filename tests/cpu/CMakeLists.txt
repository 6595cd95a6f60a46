# A grain of 1 shares even the smallest loop among the threads. A set that the processor lacks is skipped.
function(hexact_add_cpu_conformance isa threads level)
  hexact_add_conformance(cpu_${isa}_${threads} cpu OPTIONS --level ${level} --seed ${threads} ENVIRONMENT
    HEXACT_CPU_ISA=${isa} OMP_NUM_THREADS=${threads} HEXACT_CPU_GRAIN=1 OMP_WAIT_POLICY=passive)
endfunction()

hexact_add_conformance(cpu cpu REQUIRED OPTIONS --level ci)
get_property(sets GLOBAL PROPERTY HEXACT_INSTRUCTION_SETS)
set(turns 7 3 2)
foreach(isa IN LISTS sets)
  set(counts 1 2 3 7)
  if(HEXACT_SANITIZE) # the kernels are then slow, and all sets share the code that divides the work
    list(POP_FRONT turns counts)
  endif()
  foreach(threads IN LISTS counts)
    hexact_add_cpu_conformance(${isa} ${threads} quick)
  endforeach()
endforeach()

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  hexact_add_test(cpu_caller caller.c)
  target_link_libraries(test_cpu_caller PRIVATE OpenMP::OpenMP_C)
  set_tests_properties(cpu_caller PROPERTIES ENVIRONMENT KMP_INHERIT_FP_CONTROL=false) # or LLVM resets the modes
endif()
