# Built on request, since its plain loops are compiled for this very processor.
add_executable(bench_streams EXCLUDE_FROM_ALL streams.c)
target_compile_options(bench_streams PRIVATE -march=native -fopenmp-simd -fno-strict-aliasing)
target_link_libraries(bench_streams PRIVATE hexact::hexact m)
