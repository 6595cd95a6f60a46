# Only NVRTC and two headers are needed, so a toolkit from PyPI or conda-forge will do.
set(CUDA_HOME "$ENV{CUDA_HOME}" CACHE PATH "A prefix that holds nvrtc.h, cuda.h and libnvrtc")
find_program(NVCC_PROGRAM nvcc)
set(prefixes ${CUDA_HOME} $ENV{CUDA_HOME}) # the cache is empty if CUDA came after the first build
if(NVCC_PROGRAM)
  file(REAL_PATH ${NVCC_PROGRAM} nvcc)
  cmake_path(GET nvcc PARENT_PATH nvcc_bin)
  list(APPEND prefixes ${nvcc_bin}/..)
endif()
list(APPEND prefixes $ENV{CONDA_PREFIX})
set(toolkit targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
find_path(NVRTC_INCLUDE_DIR nvrtc.h HINTS ${prefixes} PATHS /usr/local/cuda PATH_SUFFIXES include ${toolkit}/include)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${prefixes} PATHS /usr/local/cuda PATH_SUFFIXES include ${toolkit}/include)
find_library(NVRTC_LIBRARY NAMES nvrtc libnvrtc.so.13 libnvrtc.so.12 NAMES_PER_DIR
             HINTS ${prefixes} PATHS /usr/local/cuda PATH_SUFFIXES lib64 lib ${toolkit}/lib)

hexact_read_macro(version ${CUDA_INCLUDE_DIR}/cuda.h CUDA_VERSION)
if(NOT NVRTC_INCLUDE_DIR OR version LESS 11080 OR NOT NVRTC_LIBRARY)
  hexact_part(cuda OFF "NVRTC and cuda.h from CUDA 11.8 or later (set CUDA_HOME)")
  return()
endif()
hexact_part(cuda ON "")

add_library(hexact_nvrtc INTERFACE)
target_include_directories(hexact_nvrtc SYSTEM INTERFACE ${NVRTC_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
target_link_libraries(hexact_nvrtc INTERFACE ${NVRTC_LIBRARY} ${CMAKE_DL_LIBS})

hexact_add_native_module(hexact_cuda VENDOR ${CMAKE_CURRENT_SOURCE_DIR}/vendor.h SOURCES compiler.c driver.c)
target_link_libraries(hexact_cuda PRIVATE hexact_nvrtc)
cmake_path(GET NVRTC_LIBRARY PARENT_PATH nvrtc_folder) # which may be in this tree
set_property(TARGET hexact_cuda APPEND PROPERTY INSTALL_RPATH ${nvrtc_folder})
