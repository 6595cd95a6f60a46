# The command, run as a user runs it.
find_package(Python3 3.8 COMPONENTS Interpreter QUIET)
hexact_part(command-tests "${Python3_FOUND}" "Python 3 (Debian: python3; conda-forge: python)")
if(NOT Python3_FOUND)
  return()
endif()

foreach(topic command check solve forms probes bench files meshes moving nek shapes split warnings)
  add_test(NAME cli_${topic} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py -v)
  set_tests_properties(cli_${topic} PROPERTIES ENVIRONMENT HEXACT=$<TARGET_FILE:hexact_command> SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(cli_bench cli_check cli_split PROPERTIES LABELS long)
