add_library(hexact_native_host STATIC EXCLUDE_FROM_ALL
  apply.c assembly.c basis.c choice.c convection.c defaults.c dense_diagonal.c formula.c formula_dense.c
  formula_tensor.c probe.c recipes.c tuner.c ../form/emit.c)
target_link_libraries(hexact_native_host PUBLIC hexact_report)
hexact_add_typed(hexact_native_host hexact_native SOURCES plain.c trial.c)

# A back-end module: the host layer, the embedded kernel sources, and a driver with its vendor.h.
function(hexact_add_native_module target)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "VENDOR" "SOURCES")
  set(root ${PROJECT_SOURCE_DIR}/src)
  file(GLOB files CONFIGURE_DEPENDS ${root}/point/*.h ${root}/native/kernels/*)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/${target}_sources.c)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFILES=${files}" -DVENDOR=${module_VENDOR} -DOUTPUT=${embedded}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${module_VENDOR} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    COMMENT "Embedding the kernel sources of ${target}"
    VERBATIM)
  add_library(${target} MODULE ${root}/native/native.c ${module_SOURCES} ${embedded})
  target_link_libraries(${target} PRIVATE hexact_native_host hexact_report)
endfunction()

add_subdirectory(cuda)
add_subdirectory(hip)
