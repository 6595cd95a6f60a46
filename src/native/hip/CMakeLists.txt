set(ROCM_PATH "$ENV{ROCM_PATH}" CACHE PATH "A prefix that holds hip/hiprtc.h and libamdhip64")
set(where HINTS ${ROCM_PATH} $ENV{CONDA_PREFIX} PATHS /opt/rocm PATH_SUFFIXES include lib lib64)
find_path(HIP_INCLUDE_DIR hip/hiprtc.h ${where})
find_library(HIP_LIBRARY amdhip64 ${where})

if(NOT HIP_INCLUDE_DIR OR NOT HIP_LIBRARY)
  hexact_part(hip OFF "HIP from ROCm 5.2 or later (Debian: libamdhip64-dev; or set ROCM_PATH)")
  return()
endif()
hexact_part(hip ON "")

add_library(hexact_hiprtc INTERFACE)
target_include_directories(hexact_hiprtc SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
target_compile_definitions(hexact_hiprtc INTERFACE __HIP_PLATFORM_AMD__)
target_link_libraries(hexact_hiprtc INTERFACE ${HIP_LIBRARY})

# In ROCm 5.2 hipRTC is part of the runtime. Later it is a library beside it.
cmake_path(GET HIP_LIBRARY PARENT_PATH beside)
find_library(HIPRTC_LIBRARY hiprtc PATHS ${beside} NO_DEFAULT_PATH)
if(HIPRTC_LIBRARY)
  target_link_libraries(hexact_hiprtc INTERFACE ${HIPRTC_LIBRARY})
endif()

hexact_add_native_module(hexact_hip VENDOR ${CMAKE_CURRENT_SOURCE_DIR}/vendor.h SOURCES compiler.c driver.c)
target_link_libraries(hexact_hip PRIVATE hexact_hiprtc)
