# Keyrail's side of the benchmarks. libtorch's is a project of its own, which `make bench` builds.
find_package(benchmark QUIET)
if(benchmark_FOUND AND NOT SKBUILD)
  add_subdirectory(keyrail)
endif()
