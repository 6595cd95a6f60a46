foreach(name box files limits numbering periodic refusals)
  hexact_add_test(mesh_${name} ${name}.c support.c)
  target_compile_definitions(test_mesh_${name} PRIVATE EXAMPLE_MESHES="${PROJECT_SOURCE_DIR}/examples/meshes")
endforeach()
