# The native back ends with no GPU: their kernels on the emulator, the host layer, and the vendors' compilers.

# Stands for tests that cannot run here. HEXACT_REQUIRE makes their absence an error.
function(hexact_skip_test name)
  add_test(NAME ${name} COMMAND sh -c "exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(TARGET hexact_hip)
  hexact_add_test(native_hip_driver hip_driver.c ${PROJECT_SOURCE_DIR}/src/native/hip/driver.c)
  target_link_libraries(test_native_hip_driver PRIVATE hexact_report hexact_hiprtc)
else()
  hexact_skip_test(native_hip_driver)
endif()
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

foreach(name cache choice faults own_factors prepare probe)
  hexact_add_test(native_${name} ${name}.c)
  target_link_libraries(test_native_${name} PRIVATE native_support)
  set_tests_properties(native_${name} PROPERTIES ENVIRONMENT ${modules})
endforeach()

set_tests_properties(native_choice native_faults PROPERTIES LABELS long)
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

# Each kernel is a run of the C++ compiler, and the vendors share the source. So HIP, which no hardware checks,
# takes the many shapes, and CUDA every launch shape of a few.
hexact_emulate(hip hip emulated_hip --level ci)
hexact_emulate(cuda cuda emulated_cuda --level quick --candidates)
# What is left to AMD alone: the launch shapes of its matrix instructions, and its shuffles and barriers at width 32.
hexact_emulate(hip_candidates hip emulated_hip --level quick --candidates --only convect --only coo)
hexact_emulate(wave32 wave32 emulated_hip:1 --level quick --only dot --only operator --only convect)

# These start from a cold cache, so that the probe and the tuner run.
set(devices cuda hip wave32)
set(backends emulated_cuda emulated_hip emulated_hip:1)
foreach(device backend IN ZIP_LISTS devices backends)
  add_test(NAME native_extremes_${device} COMMAND test_native_extremes ${backend})
  hexact_record(native_extremes_${device} ${device} ${records}/${device}_cache)
endforeach()

# ---- The vendors' compilers

foreach(vendor cuda hip)
  if(TARGET hexact_${vendor})
    # The module's own objects of compiler.c and of the embedded sources.
    add_executable(compile_${vendor} compile.c
                   "$<FILTER:$<TARGET_OBJECTS:hexact_${vendor}>,INCLUDE,(/compiler|_sources)\\.c\\.o$>")
    target_link_libraries(compile_${vendor} PRIVATE $<TARGET_PROPERTY:hexact_${vendor},LINK_LIBRARIES>)
    set_target_properties(compile_${vendor} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    set(${vendor}_compiler $<TARGET_FILE:compile_${vendor}>)
  endif()
endforeach()

find_package(Python3 3.8 COMPONENTS Interpreter QUIET)
find_program(AMD_CLANG clang-19)
find_program(AMD_OBJDUMP llvm-objdump-19)
find_program(AMD_LINKER ld.lld-19)
set(tools OFF)
if(Python3_FOUND AND AMD_CLANG AND AMD_OBJDUMP AND AMD_LINKER)
  set(tools ON)
endif()
hexact_part(compile-tests ${tools} "Python 3 and LLVM 19 (Debian: python3 clang-19 lld-19 llvm-19)")

function(hexact_add_compile_test architecture device compiler)
  set(name native_compile_${architecture})
  if(NOT compiler OR NOT Python3_FOUND OR (architecture MATCHES gfx AND NOT tools))
    hexact_skip_test(${name})
    return()
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_compile.py
    ${architecture} ${records} ${device} --compiler ${compiler} --objdump ${AMD_OBJDUMP} ${ARGN})
  # The vendors' compilers allocate without end, and ASan need not trace that.
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${device}_records LABELS long
    ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=0)
endfunction()

# Each architecture compiles every kernel. Each vendor does so at wide shapes in f64, and at narrow ones in f32.
hexact_add_compile_test(sm_80 cuda "${cuda_compiler}" --bits 32 --shape narrowest)
hexact_add_compile_test(sm_90 cuda "${cuda_compiler}" --bits 64 --shape widest)
hexact_add_compile_test(gfx90a hip "${hip_compiler}" --bits 64 --shape widest)
# ROCm 5.2's hipRTC is older than this architecture.
hexact_add_compile_test(gfx942 hip "${AMD_CLANG}" --bits 32 --shape narrowest)
hexact_add_compile_test(gfx1030 wave32 "${hip_compiler}" --bits 32 --shape narrowest
  --kernels "apply_slab|dot|convection_slab")
