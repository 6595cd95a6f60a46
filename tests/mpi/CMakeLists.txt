set(caches HEXACT_MODULE_DIR=${PROJECT_BINARY_DIR}/tests/emulated HEXACT_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/native/cache)

function(hexact_add_launch name)
  add_test(NAME mpi_${name} COMMAND ${ARGN})
  set_tests_properties(mpi_${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "${launch_environment};${caches};MPIEXEC=${MPIEXEC_EXECUTABLE};HEXACT=$<TARGET_FILE:hexact_command>")
endfunction()

hexact_add_test_program(mpi ranks.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi PRIVATE hexact::mpi)

# Ranks take the back ends in turn.
set(program $<TARGET_FILE:test_mpi>)
hexact_add_launch(1 ${MPIEXEC_EXECUTABLE} -n 1 ${program} cpu)
hexact_add_launch(2 ${MPIEXEC_EXECUTABLE} -n 2 ${program} verify:cpu)
hexact_add_launch(7 ${MPIEXEC_EXECUTABLE} -n 7 ${program} cpu ref)
if(TARGET hexact_emulated_cuda)
  hexact_add_launch(device ${MPIEXEC_EXECUTABLE} -n 3 ${program} emulated_cuda cpu ref)
  set_tests_properties(mpi_device PROPERTIES LABELS long)
endif()

hexact_add_test_program(mpi_refusals refusals.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_refusals PRIVATE hexact::mpi)
hexact_add_launch(refusals ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_refusals>)
# Open MPI then copies a long message in pieces, as over a network, and a receive that is too short crashes.
set_property(TEST mpi_refusals APPEND PROPERTY ENVIRONMENT OMPI_MCA_btl_vader_single_copy_mechanism=emulated)

hexact_add_test_program(mpi_form_object form_object.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_form_object PRIVATE hexact::mpi)
hexact_add_launch(form_object ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_form_object> verify:cpu)
set_property(TEST mpi_form_object APPEND PROPERTY ENVIRONMENT HEXACT_CC=cc)

hexact_add_test_program(mpi_faces faces.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_faces PRIVATE hexact::mpi)
hexact_add_launch(faces ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_faces> verify:cpu)

hexact_add_test_program(mpi_arrays arrays.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_arrays PRIVATE hexact::mpi)
hexact_add_launch(arrays ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_arrays> cpu)

hexact_add_test_program(mpi_derived_meshes meshes.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_derived_meshes PRIVATE hexact::mpi)
target_compile_definitions(test_mpi_derived_meshes PRIVATE ELBOW="${PROJECT_SOURCE_DIR}/examples/meshes/elbow.msh")
hexact_add_launch(derived_meshes ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_derived_meshes>)

# With 5 ranks, one has no element.
hexact_add_test_program(mpi_newton newton.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_newton PRIVATE hexact::mpi)
hexact_add_launch(newton ${MPIEXEC_EXECUTABLE} -n 5 $<TARGET_FILE:test_mpi_newton> verify:cpu ref)

hexact_add_test_program(mpi_multigrid_forms multigrid_forms.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_multigrid_forms PRIVATE hexact::mpi)
hexact_add_launch(multigrid_forms ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_multigrid_forms> cpu ref)
# Threads then share even the smallest loop of the set-up.
set_property(TEST mpi_multigrid_forms APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=2 HEXACT_CPU_GRAIN=1 OMP_WAIT_POLICY=passive)

hexact_add_test_program(mpi_gallery gallery.c twins.c $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_mpi_gallery PRIVATE hexact::mpi hexact_conformance)
target_compile_definitions(test_mpi_gallery PRIVATE GALLERY="${PROJECT_SOURCE_DIR}/examples/forms")
foreach(ranks 1 2 5)
  hexact_add_launch(gallery_${ranks} ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:test_mpi_gallery>)
endforeach()

set(topics probes)
if(TARGET hexact_hdf5)
  list(APPEND topics checkpoint)
endif()
foreach(topic ${topics})
  hexact_add_test_program(mpi_${topic} ${topic}.c twins.c $<TARGET_OBJECTS:core_support>)
  target_link_libraries(test_mpi_${topic} PRIVATE hexact::mpi)
  set(program $<TARGET_FILE:test_mpi_${topic}>)
  hexact_add_launch(${topic}_1 ${MPIEXEC_EXECUTABLE} -n 1 ${program} verify:cpu)
  hexact_add_launch(${topic}_2 ${MPIEXEC_EXECUTABLE} -n 2 ${program} cpu)
  hexact_add_launch(${topic}_5 ${MPIEXEC_EXECUTABLE} -n 5 ${program} cpu ref)
  if(TARGET hexact_emulated_cuda)
    hexact_add_launch(${topic}_device ${MPIEXEC_EXECUTABLE} -n 3 ${program} emulated_cuda cpu)
    set_tests_properties(mpi_${topic}_device PROPERTIES LABELS long)
  endif()
endforeach()

# This one calls the core's own functions, which only the archive has.
add_executable(test_mpi_fields fields.c twins.c $<TARGET_OBJECTS:core_support>)
target_include_directories(test_mpi_fields PRIVATE ..)
target_include_directories(test_mpi_fields SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_mpi_fields PRIVATE hexact_internal hexact::mpi_static ${CMOCKA_LIBRARY})
set_target_properties(test_mpi_fields PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
hexact_add_launch(fields ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:test_mpi_fields> verify:cpu)

add_executable(test_mpi_starvation starvation.c)
target_include_directories(test_mpi_starvation PRIVATE ..)
target_link_libraries(test_mpi_starvation PRIVATE starve hexact::mpi_static)
set_target_properties(test_mpi_starvation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
hexact_add_launch(starvation ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_mpi_starvation>)
hexact_add_launch(starved_groups ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_mpi_starvation> groups)
hexact_add_launch(starved_newton ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_mpi_starvation> newton)
hexact_add_launch(starved_aggregates ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_mpi_starvation> aggregates)
hexact_add_launch(starved_mesh ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_mpi_starvation> mesh ${PROJECT_SOURCE_DIR}/tests/cli/cases/sector.re2)
if(TARGET hexact_hdf5)
  hexact_add_launch(starved_files ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_mpi_starvation> files)
  set_tests_properties(mpi_starved_files PROPERTIES PROCESSORS 2)
endif()
set_tests_properties(mpi_starvation mpi_starved_mesh mpi_starved_groups mpi_starved_newton mpi_starved_aggregates
  PROPERTIES PROCESSORS 2) # or each of its many messages waits for a core
set_tests_properties(mpi_7 mpi_starvation mpi_starved_aggregates PROPERTIES LABELS long)

hexact_add_test(mpi_wide_metis wide_metis.c ${PROJECT_SOURCE_DIR}/src/mpi/partition.c)
target_include_directories(test_mpi_wide_metis PRIVATE wide)
target_link_libraries(test_mpi_wide_metis PRIVATE hexact_report)

hexact_add_launch(hosts ${CMAKE_CURRENT_SOURCE_DIR}/hosts.sh)
set_tests_properties(mpi_hosts PROPERTIES SKIP_RETURN_CODE 77 LABELS long)

hexact_add_launch(example ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:example_ranks>)
if(TARGET example_petsc)
  hexact_add_launch(petsc ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:example_petsc>)
endif()
find_package(Python3 3.8 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  set(script ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/cli/test_ranks.py -v)
  hexact_add_launch(command ${script} Ranks)
  hexact_add_launch(command_forms ${script} Forms)
  hexact_add_launch(meshes ${script} RealMeshes)
  set_tests_properties(mpi_command PROPERTIES LABELS long)
  set_tests_properties(mpi_meshes PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
  set_tests_properties(mpi_command mpi_meshes PROPERTIES COST 1) # start early, or they end the suite alone
endif()

# The programs that these tests run, for a small build on another MPI.
get_directory_property(programs BUILDSYSTEM_TARGETS)
add_custom_target(mpi_tests)
foreach(target ${programs} example_ranks example_petsc hexact_command hexact_hdf5)
  if(TARGET ${target})
    add_dependencies(mpi_tests ${target})
  endif()
endforeach()
