# The front end alone, at one point on the host. The archive has the names that the library hides.
foreach(name calculus errors meaning statements)
  add_executable(test_language_${name} ${name}.c support.c ${PROJECT_SOURCE_DIR}/cli/conformance/random_form.c)
  target_include_directories(test_language_${name} PRIVATE ${PROJECT_SOURCE_DIR}/cli)
  target_include_directories(test_language_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(test_language_${name} PRIVATE hexact_internal hexact_static ${CMOCKA_LIBRARY})
  set_target_properties(test_language_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME language_${name} COMMAND test_language_${name})
endforeach()
