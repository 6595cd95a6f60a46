set(ROCM_PATH "$ENV{ROCM_PATH}" CACHE PATH "A prefix that holds hip/hiprtc.h and libamdhip64")
find_path(HIP_INCLUDE_DIR hip/hiprtc.h HINTS ${ROCM_PATH} $ENV{ROCM_PATH} $ENV{CONDA_PREFIX} PATHS /opt/rocm
          PATH_SUFFIXES include)

# The library is the headers' own, since HIP's structs change between releases. A prefix may have only a library.
cmake_path(GET HIP_INCLUDE_DIR PARENT_PATH prefix)
set(where PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(HIP_INCLUDE_DIR)
  find_library(HIP_LIBRARY amdhip64 PATHS ${prefix} ${where} NO_DEFAULT_PATH)
  find_library(HIP_LIBRARY amdhip64 HINTS ${ROCM_PATH} ${where})
endif()
hexact_read_macro(major ${HIP_INCLUDE_DIR}/hip/hip_version.h HIP_VERSION_MAJOR)
hexact_read_macro(minor ${HIP_INCLUDE_DIR}/hip/hip_version.h HIP_VERSION_MINOR)
if(NOT HIP_LIBRARY OR ${major}.${minor} VERSION_LESS 5.2)
  hexact_part(hip OFF "HIP from ROCm 5.2 or later, with its headers (Debian: libamdhip64-dev; or set ROCM_PATH)")
  return()
endif()
file(REAL_PATH ${HIP_LIBRARY} library)
if(library MATCHES "\\.so\\.([0-9]+)[^/]*$" AND NOT CMAKE_MATCH_1 EQUAL major)
  hexact_part(hip OFF "headers and a library of one ROCm, not ${major}.${minor} in ${HIP_INCLUDE_DIR} and ${library}")
  return()
endif()
message(STATUS "hexact takes HIP ${major}.${minor} from ${library}")
hexact_part(hip ON "")

add_library(hexact_hiprtc INTERFACE)
target_include_directories(hexact_hiprtc SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
target_compile_definitions(hexact_hiprtc INTERFACE __HIP_PLATFORM_AMD__)
target_link_libraries(hexact_hiprtc INTERFACE ${HIP_LIBRARY} ${CMAKE_DL_LIBS})

# In ROCm 5.2 hipRTC is part of the runtime. Later it is a library beside it.
cmake_path(GET HIP_LIBRARY PARENT_PATH beside)
find_library(HIPRTC_LIBRARY hiprtc PATHS ${beside} NO_DEFAULT_PATH)
if(HIPRTC_LIBRARY)
  target_link_libraries(hexact_hiprtc INTERFACE ${HIPRTC_LIBRARY})
endif()

hexact_add_native_module(hexact_hip VENDOR ${CMAKE_CURRENT_SOURCE_DIR}/vendor.h SOURCES compiler.c driver.c)
target_link_libraries(hexact_hip PRIVATE hexact_hiprtc)
