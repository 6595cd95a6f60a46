# Options, compiler flags and the helpers that every folder uses.

include(CheckSourceCompiles)
include(GNUInstallDirs)

set(top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(top_level ON)
endif()
option(HEXACT_TESTS "Build the tests and examples" ${top_level})
option(HEXACT_WERROR "Treat warnings as errors" OFF)
option(HEXACT_SIMD "Give cpu its kernels for AVX2, AVX-512 or NEON" ON)
set(HEXACT_SHAPES all CACHE STRING "The shapes that are specialised ahead of time: all or few")
set(HEXACT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
set(HEXACT_REQUIRE "" CACHE STRING "Optional parts whose absence is an error, such as blis;cuda")

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON) # so that the build tree can be moved
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(${CMAKE_CURRENT_LIST_DIR}/arithmetic.cmake)

if(HEXACT_SANITIZE)
  set(sanitize -fsanitize=${HEXACT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(${sanitize})
  add_link_options(${sanitize})
  add_compile_definitions(HX_SANITIZED)
endif()

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wdouble-promotion -Wvla -Wformat=2
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  $<$<BOOL:${HEXACT_WERROR}>:-Werror>
  $<$<CONFIG:>:-O2>) # within a project that has no build type
add_compile_definitions(_POSIX_C_SOURCE=200809L)

find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  message(FATAL_ERROR "hexact needs xxhash.h (Debian: libxxhash-dev; conda-forge: xxhash)")
endif()

# What all code under src/ is compiled with.
add_library(hexact_internal INTERFACE)
target_include_directories(hexact_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(hexact_internal SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(hexact_internal INTERFACE XXH_INLINE_ALL)
target_link_libraries(hexact_internal INTERFACE m)

# Records whether an optional part is on. `needs` tells a user how to turn it on.
function(hexact_part name found needs)
  if(found)
    set_property(GLOBAL APPEND PROPERTY hexact_parts "${name}: on")
  elseif(name IN_LIST HEXACT_REQUIRE)
    message(FATAL_ERROR "HEXACT_REQUIRE names ${name}, which needs ${needs}")
  else()
    string(REPLACE ";" "\\;" needs "${needs}") # or it would end the entry
    set_property(GLOBAL APPEND PROPERTY hexact_parts "${name}: OFF, needs ${needs}")
  endif()
endfunction()

# Whether a program builds against what was found. A library that is there but does not fit must turn its part
# off, and not stop the build. It is tried anew each time, so that a cure takes effect.
function(hexact_can_build result)
  cmake_parse_arguments(PARSE_ARGV 1 CMAKE_REQUIRED "" "CODE" "INCLUDES;LIBRARIES")
  set(CMAKE_REQUIRED_QUIET ON)
  check_source_compiles(C "${CMAKE_REQUIRED_CODE}" hexact_builds)
  set(${result} "${hexact_builds}" PARENT_SCOPE)
  unset(hexact_builds CACHE)
endfunction()

# The number that a header gives a macro, or 0.
function(hexact_read_macro result header macro)
  set(line "")
  if(EXISTS ${header})
    file(STRINGS ${header} line REGEX "^#define ${macro} +[0-9]+" LIMIT_COUNT 1)
  endif()
  string(REGEX MATCH " ([0-9]+)" line "${line} 0")
  set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

function(hexact_report_parts)
  get_property(parts GLOBAL PROPERTY hexact_parts)
  foreach(part IN LISTS parts)
    message(STATUS "hexact ${part}")
  endforeach()
endfunction()

# Compiles sources once for each precision, as the object libraries NAME_f64 and NAME_f32, into `target`.
function(hexact_add_typed target name)
  cmake_parse_arguments(PARSE_ARGV 2 typed "" "" "SOURCES;LIBRARIES")
  foreach(bits 64 32)
    add_library(${name}_f${bits} OBJECT ${typed_SOURCES})
    target_compile_definitions(${name}_f${bits} PRIVATE HX_REAL_BITS=${bits})
    target_link_libraries(${name}_f${bits} PRIVATE hexact_internal ${typed_LIBRARIES})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}_f${bits}>)
  endforeach()
endfunction()
