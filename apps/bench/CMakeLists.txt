# Keyrail's side of the benchmarks. libtorch's is a project of its own, which `make bench` builds.
find_package(benchmark QUIET)
if(benchmark_FOUND AND NOT SKBUILD)
  add_subdirectory(keyrail)
endif()

# For this machine alone, so it is built only when it is asked for.
find_package(Threads REQUIRED)
add_executable(bench_peaks EXCLUDE_FROM_ALL suite/peaks.cpp)
target_compile_options(bench_peaks PRIVATE -march=native -ffp-contract=fast)
target_link_libraries(bench_peaks PRIVATE Threads::Threads)
set_target_properties(bench_peaks PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
