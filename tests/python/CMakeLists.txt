# The test `install` runs all of this folder on an installed package. Those that need a GPU also run on the build's.
find_python_with(python "numpy, scipy")
if(NOT python OR HEXACT_SANITIZE) # a Python that was built without the sanitizers cannot load the library
  return()
endif()

add_test(NAME python_gpu COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_gpu.py)
set_tests_properties(python_gpu PROPERTIES
  ENVIRONMENT PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python FIXTURES_REQUIRED python_package SKIP_RETURN_CODE 77)
