# A grain of 1 shares even the smallest loop among the threads. A set that the processor lacks is skipped.
function(hexact_add_cpu_conformance isa threads compiler)
  hexact_add_conformance(cpu_${isa}_${threads} cpu OPTIONS --level quick --seed ${threads} ENVIRONMENT
    HEXACT_CPU_ISA=${isa} OMP_NUM_THREADS=${threads} HEXACT_CPU_GRAIN=1 OMP_WAIT_POLICY=passive HEXACT_CC=${compiler})
endfunction()

hexact_add_conformance(cpu cpu REQUIRED OPTIONS --level ci ENVIRONMENT HEXACT_CC=cc)
get_property(sets GLOBAL PROPERTY HEXACT_INSTRUCTION_SETS)
set(turns 7 3 2)
foreach(isa IN LISTS sets)
  set(counts 2 1 3 7)
  if(HEXACT_SANITIZE) # the kernels are then slow, and all sets share the code that divides the work
    list(POP_FRONT turns counts)
  endif()
  set(compiler ${CMAKE_C_COMPILER}) # for the first count
  foreach(threads IN LISTS counts)
    hexact_add_cpu_conformance(${isa} ${threads} ${compiler})
    set(compiler none)
  endforeach()
endforeach()

# These two reach into the device, for its limits.
hexact_add_test(cpu_compiler compiler.c ../emulator/scratch.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_cpu_compiler PRIVATE hexact_internal hexact_report)
hexact_add_test_program(cpu_formulas formulas.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_cpu_formulas PRIVATE hexact_internal)
function(hexact_add_cpu_formulas strategy compiler)
  add_test(NAME cpu_${strategy} COMMAND test_cpu_formulas ${strategy})
  set_tests_properties(cpu_${strategy} PROPERTIES ENVIRONMENT
    "HEXACT_CC=${compiler};OMP_NUM_THREADS=2;HEXACT_CPU_GRAIN=1;OMP_WAIT_POLICY=passive")
endfunction()
hexact_add_cpu_formulas(compiled cc)
hexact_add_cpu_formulas(interpreted none)

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  hexact_add_test(cpu_caller caller.c)
  target_link_libraries(test_cpu_caller PRIVATE OpenMP::OpenMP_C)
  set_tests_properties(cpu_caller PROPERTIES ENVIRONMENT KMP_INHERIT_FP_CONTROL=false) # or LLVM resets the modes
endif()
