foreach(name box files limits numbering periodic refusals)
  hexact_add_test(mesh_${name} ${name}.c support.c)
  target_compile_definitions(test_mesh_${name} PRIVATE EXAMPLE_MESHES="${PROJECT_SOURCE_DIR}/examples/meshes")
endforeach()
set_tests_properties(mesh_files mesh_numbering mesh_periodic mesh_refusals PROPERTIES LABELS long) # they wait for Gmsh
