foreach(name arrays box files groups limits numbering periodic refusals split threads warnings)
  hexact_add_test(mesh_${name} ${name}.c support.c)
  target_compile_definitions(test_mesh_${name} PRIVATE EXAMPLE_MESHES="${PROJECT_SOURCE_DIR}/examples/meshes"
    CASES="${PROJECT_SOURCE_DIR}/tests/cli/cases")
endforeach()
set_tests_properties(mesh_files mesh_groups mesh_numbering mesh_periodic mesh_refusals mesh_split PROPERTIES LABELS long) # they wait for Gmsh
set_tests_properties(mesh_threads PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=7;OMP_WAIT_POLICY=passive")
