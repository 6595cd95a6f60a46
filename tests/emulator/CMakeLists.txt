# The back ends emulated_cuda and emulated_hip. To use one by hand:
#
#     HEXACT_MODULE_DIR=build/tests/emulated HEXACT_BACKEND=emulated_hip build/bin/hexact solve box:2
find_program(EMULATOR_COMPILER NAMES g++ c++ clang++-19 clang++)
if(NOT EMULATOR_COMPILER)
  hexact_part(emulator OFF "a C++17 compiler (Debian: g++)")
  return()
endif()
hexact_part(emulator ON "")

# A cached kernel is good only for the prelude and the flags that it was compiled with.
set(hash ${EMULATOR_COMPILER})
foreach(file machine.h prelude.h compiler.c)
  file(READ ${file} text)
  string(SHA1 hash "${hash}${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()

set(HEXACT_EMULATOR_STORE ${CMAKE_CURRENT_BINARY_DIR}/store CACHE PATH "The emulator's compiled programs; builds may share it")
file(MAKE_DIRECTORY ${HEXACT_EMULATOR_STORE})

add_library(emulator_machine STATIC grid.c memory.c scratch.c warp.c)
# These are the hardware: they change stacks, and run for every thread or read every guard.
set_source_files_properties(grid.c memory.c warp.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(emulator_machine PUBLIC hexact_report ${CMAKE_DL_LIBS})

foreach(vendor cuda hip)
  set(module hexact_emulated_${vendor})
  string(TOUPPER ${vendor} VENDOR)
  hexact_add_native_module(${module} VENDOR ${PROJECT_SOURCE_DIR}/src/native/${vendor}/vendor.h
                           SOURCES compiler.c driver.c)
  target_compile_definitions(${module} PRIVATE EMULATE_${VENDOR} EMULATOR_COMPILER="${EMULATOR_COMPILER}"
                             EMULATOR_PRELUDE="${CMAKE_CURRENT_SOURCE_DIR}/prelude.h" EMULATOR_HASH="${hash}"
                             EMULATOR_STORE="${HEXACT_EMULATOR_STORE}")
  target_link_libraries(${module} PRIVATE emulator_machine)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/emulated)
endforeach()
