set(root ${PROJECT_SOURCE_DIR}/src)
set(flatten ${PROJECT_SOURCE_DIR}/cmake/flatten.cmake)
file(GLOB point_headers ${root}/point/*.h)
add_custom_command(
  OUTPUT prelude.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DHEADER=${CMAKE_CURRENT_SOURCE_DIR}/prelude.h -DNAME=hx_cpu_prelude
          -DOUTPUT=prelude.c -P ${flatten}
  DEPENDS prelude.h ports.h ${point_headers} ${flatten}
  COMMENT "Embedding what cpu's compiled programs start with"
  VERBATIM)

add_library(hexact_cpu OBJECT child.c compiler.c cpu.c order.c ${CMAKE_CURRENT_BINARY_DIR}/prelude.c)
target_link_libraries(hexact_cpu PRIVATE hexact_internal)
target_sources(hexact PRIVATE $<TARGET_OBJECTS:hexact_cpu>)

# The kernels for targets/NAME.h, in both precisions. Only these objects get its compiler flags.
function(add_instruction_set name)
  set_property(GLOBAL APPEND PROPERTY HEXACT_INSTRUCTION_SETS ${name})
  hexact_add_typed(hexact hexact_${name}
    SOURCES apply.c assembly.c basis.c convection.c dense.c diagonal.c factors.c formula.c formula_plan.c
      jacobian.c kernels.c matrix.c modes.c nodes.c program.c restriction.c source.c steps.c tile.c)
  foreach(objects hexact_${name}_f64 hexact_${name}_f32)
    # The code unrolls and vectorises what it should, so -O3 would add nothing but build time.
    target_compile_options(${objects} PRIVATE ${ARGN} $<$<CONFIG:Release>:-O2>)
    if(HEXACT_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL Clang) # a third of the kernels' time
      target_compile_options(${objects} PRIVATE -fsanitize-address-use-after-return=never)
    endif()
    if(name MATCHES avx) # or it takes longer to parse than most files to compile
      target_precompile_headers(${objects} PRIVATE <immintrin.h>)
    endif()
    target_compile_definitions(${objects} PRIVATE HX_SIMD_TARGET="cpu/simd/targets/${name}.h"
      $<$<STREQUAL:${HEXACT_SHAPES},few>:HX_FEW_SHAPES>)
  endforeach()
endfunction()

add_instruction_set(portable)
if(NOT HEXACT_SIMD)
  return()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx512f -mfma)
  target_compile_definitions(hexact_cpu PRIVATE HX_SIMD_X86)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_instruction_set(neon)
  target_compile_definitions(hexact_cpu PRIVATE HX_SIMD_ARM)
endif()
