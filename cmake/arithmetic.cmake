# Keeps the user's flags from changing the arithmetic, or stops.

# Those that ask for fast math are dropped for this project's folders. Overriding them would not be enough:
# at link time they add code that sets flush-to-zero in any program that loads the library.
foreach(kind C CXX EXE_LINKER SHARED_LINKER MODULE_LINKER)
  foreach(type "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER CMAKE_${kind}_FLAGS_${type} flags)
    string(REGEX REPLACE "_$" "" flags ${flags})
    string(REPLACE -Ofast -O3 ${flags} "${${flags}}")
    string(REGEX REPLACE "-f(fast-math|unsafe-math-optimizations|fp-model=fast)" "" ${flags} "${${flags}}")
  endforeach()
endforeach()

# Every fma is written out, and nothing is reassociated.
set(exact -fno-fast-math -ffp-contract=off -fno-math-errno)
add_compile_options(${exact})
add_link_options(-fno-fast-math -fno-unsafe-math-optimizations)

get_directory_property(inherited COMPILE_OPTIONS)
list(FILTER inherited EXCLUDE REGEX "[$<>]|^SHELL:|^-W")
try_compile(is_exact ${PROJECT_BINARY_DIR}/arithmetic ${CMAKE_CURRENT_LIST_DIR}/arithmetic.c
            COMPILE_DEFINITIONS ${inherited} OUTPUT_VARIABLE cause)
if(NOT is_exact)
  string(REGEX MATCHALL "error[^\n]*" cause "${cause}")
  message(FATAL_ERROR "These compiler flags would change hexact's bits: ${CMAKE_C_FLAGS}\n${cause}")
endif()
