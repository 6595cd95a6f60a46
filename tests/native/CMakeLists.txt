# The native back ends with no GPU: their kernels on the emulator, the host layer, and the vendors' compilers.

# Stands for tests that cannot run here. HEXACT_REQUIRE makes their absence an error.
function(hexact_skip_test name)
  add_test(NAME ${name} COMMAND sh -c "exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# ---- The vendors' drivers, on mocks

find_package(Python3 3.8 COMPONENTS Interpreter QUIET)
# The vendors' compilers allocate without end, and ASan need not trace that.
set(untraced ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=0)

if(TARGET hexact_cuda AND Python3_FOUND)
  add_library(mock_cuda SHARED mock_cuda.c)
  target_include_directories(mock_cuda SYSTEM PRIVATE $<TARGET_PROPERTY:hexact_nvrtc,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(mock_cuda PRIVATE hexact_internal)
  target_compile_options(mock_cuda PRIVATE -Wno-unused-parameter -fno-sanitize=all)
  set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
  add_test(NAME native_cuda_driver COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_cuda_driver.py
    $<TARGET_FILE:mock_cuda> $<TARGET_FILE:hexact_command> $<TARGET_FILE:conformance> -v)
  set_tests_properties(native_cuda_driver PROPERTIES ENVIRONMENT ${untraced})
else()
  hexact_skip_test(native_cuda_driver)
endif()

if(TARGET hexact_hip)
  hexact_add_test(native_hip_driver hip_driver.c
                  "$<FILTER:$<TARGET_OBJECTS:hexact_hip>,INCLUDE,(/compiler|/driver|_sources)\\.c\\.o$>")
  target_link_libraries(test_native_hip_driver PRIVATE hexact_report hexact_hiprtc)
  set_tests_properties(native_hip_driver PROPERTIES ENVIRONMENT ${untraced})
else()
  hexact_skip_test(native_hip_driver)
endif()

# ---- Real GPUs

hexact_add_conformance(hip hip)

add_executable(huge_assembly huge_assembly.c)
target_link_libraries(huge_assembly PRIVATE hexact)
set_target_properties(huge_assembly PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
foreach(backend cuda hip)
  add_test(NAME huge_assembly_${backend} COMMAND huge_assembly ${backend})
  set_tests_properties(huge_assembly_${backend} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(NOT TARGET hexact_emulated_cuda)
  hexact_skip_test(native)
  return()
endif()

set(modules HEXACT_MODULE_DIR=${PROJECT_BINARY_DIR}/tests/emulated)
add_library(native_support OBJECT support.c)
target_include_directories(native_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(native_support SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(native_support PUBLIC emulator_machine)

foreach(name cache choice faults formulas own_factors prepare probe shortcuts trial)
  hexact_add_test(native_${name} ${name}.c)
  target_link_libraries(test_native_${name} PRIVATE native_support)
  set_tests_properties(native_${name} PROPERTIES ENVIRONMENT ${modules})
endforeach()

set_tests_properties(native_choice native_faults native_formulas native_shortcuts PROPERTIES LABELS long)
set_target_properties(test_native_cache PROPERTIES ENABLE_EXPORTS ON)

# ---- Every kernel on each emulated device. The logs give the programs to the compile tests below.

hexact_add_test_program(native_extremes extremes.c)
target_link_libraries(test_native_extremes PRIVATE native_support)

set(records ${CMAKE_CURRENT_BINARY_DIR}/records)
add_test(NAME native_clear_records COMMAND sh -c "rm -rf \"$0\" && mkdir \"$0\"" ${records})
set_tests_properties(native_clear_records PROPERTIES FIXTURES_SETUP no_records)

# A test whose log joins records/DEVICE_*.log.
function(hexact_record test device cache)
  set_property(TEST ${test} PROPERTY ENVIRONMENT
    ${modules} HEXACT_CACHE_DIR=${cache} HEXACT_EMULATOR_LOG=${records}/${device}_${test}.log)
  set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED no_records FIXTURES_SETUP ${device}_records LABELS long)
endfunction()

# The rest are the suite's options.
function(hexact_emulate name device backend)
  hexact_add_conformance(emulated_${name} ${backend} REQUIRED OPTIONS ${ARGN})
  hexact_record(conformance_emulated_${name} ${device} ${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()

# Each kernel is a run of the C++ compiler, so every strategy meets many shapes, and every launch shape a few.
foreach(vendor cuda hip)
  hexact_emulate(${vendor} ${vendor} emulated_${vendor} --level ci)
  hexact_emulate(${vendor}_candidates ${vendor} emulated_${vendor} --level quick --candidates)
endforeach()
hexact_emulate(wave32 wave32 emulated_hip:1 --level quick)

# These start from a cold cache, so that the probe and the tuner run.
set(devices cuda hip wave32)
set(backends emulated_cuda emulated_hip emulated_hip:1)
foreach(device backend IN ZIP_LISTS devices backends)
  add_test(NAME native_extremes_${device} COMMAND test_native_extremes ${backend})
  hexact_record(native_extremes_${device} ${device} ${records}/${device}_cache)
  add_test(NAME programs_kernel_emulated_${device} COMMAND test_programs_kernel ${backend})
  hexact_record(programs_kernel_emulated_${device} ${device} ${CMAKE_CURRENT_BINARY_DIR}/cache)
endforeach()

# ---- The vendors' compilers

# The command compile_NAME, from a module's own objects of compiler.c and of the embedded sources.
function(hexact_add_compiler name module)
  add_executable(compile_${name} compile.c "$<FILTER:$<TARGET_OBJECTS:${module}>,INCLUDE,(/compiler|_sources)\\.c\\.o$>")
  target_link_libraries(compile_${name} PRIVATE hexact_report ${ARGN})
  set_target_properties(compile_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(${name}_compiler $<TARGET_FILE:compile_${name}> PARENT_SCOPE)
endfunction()

if(TARGET hexact_cuda)
  hexact_add_compiler(cuda hexact_cuda hexact_nvrtc)
endif()
if(TARGET hexact_hip)
  hexact_add_compiler(hip hexact_hip hexact_hiprtc)
  # conda-forge's ROCm has no headers, but hipRTC's few functions are the same in every release.
  find_library(HIPRTC_6_LIBRARY hiprtc PATHS ${PROJECT_SOURCE_DIR}/.toolchain/rocm6/lib NO_DEFAULT_PATH)
endif()
if(HIPRTC_6_LIBRARY)
  hexact_add_compiler(hip6 hexact_hip ${HIPRTC_6_LIBRARY} ${CMAKE_DL_LIBS})
endif()
hexact_part(hiprtc-6-tests "${HIPRTC_6_LIBRARY}" "conda-forge's hip-runtime-amd 6.3 in .toolchain/rocm6")

find_program(AMD_CLANG clang-19)
find_program(AMD_OBJDUMP llvm-objdump-19)
find_program(AMD_LINKER ld.lld-19)
set(tools OFF)
if(Python3_FOUND AND AMD_CLANG AND AMD_OBJDUMP AND AMD_LINKER)
  set(tools ON)
endif()
hexact_part(compile-tests ${tools} "Python 3 and LLVM 19 (Debian: python3 clang-19 lld-19 llvm-19)")

# The rest are names of shapes in programs.py.
function(hexact_add_compile_test architecture device compiler)
  set(name native_compile_${architecture})
  if(NOT compiler OR NOT Python3_FOUND OR (architecture MATCHES gfx AND NOT tools))
    hexact_skip_test(${name})
    return()
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_compile.py
    ${architecture} ${records} ${device} --compiler ${compiler} --objdump ${AMD_OBJDUMP} --shapes ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${device}_records LABELS long ENVIRONMENT ${untraced})
endfunction()

# Each architecture compiles every kernel in both precisions, and a fused one at each of these shapes.
hexact_add_compile_test(sm_80 cuda "${cuda_compiler}" widest narrowest)
hexact_add_compile_test(sm_90 cuda "${cuda_compiler}" widest narrowest largest seeded)
hexact_add_compile_test(compute_90 cuda "${cuda_compiler}" narrowest)
set_property(TEST native_compile_compute_90 APPEND PROPERTY ENVIRONMENT CUDA_FORCE_PTX_JIT=1) # NVRTC knows sm_90
hexact_add_compile_test(gfx90a hip "${hip_compiler}" widest narrowest)
hexact_add_compile_test(gfx1030 wave32 "${hip_compiler}" narrowest)
if(hip6_compiler) # ROCm 5.2's hipRTC is older than this architecture
  hexact_add_compile_test(gfx942 hip "${hip6_compiler}" widest largest)
else()
  hexact_add_compile_test(gfx942 hip "${AMD_CLANG}" narrowest)
endif()
