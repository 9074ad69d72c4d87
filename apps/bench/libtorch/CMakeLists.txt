# libtorch's side of the benchmarks. It is built apart, and runs in processes of its own, because
# libtorch may bring another C++ runtime and OpenMP than those that Keyrail uses.
cmake_minimum_required(VERSION 3.22)
project(LibtorchBench LANGUAGES CXX)

set(TORCH_ROOT "" CACHE PATH "An unpacked libtorch, or the folder of the Python package torch")
set(CMAKE_CXX_STANDARD 20)

find_package(benchmark REQUIRED)
# Not find_package(Torch): for a CUDA build, that needs the CUDA Toolkit.
foreach(name torch_cpu c10)
  find_library(${name}_library ${name} PATHS "${TORCH_ROOT}/lib" NO_DEFAULT_PATH REQUIRED)
  file(REAL_PATH "${${name}_library}" library)
  link_libraries("${library}")
endforeach()
# In a conda environment the package holds only links, and the headers lie beside their targets.
get_filename_component(headers "${library}/../../include" ABSOLUTE)
include_directories(SYSTEM "${headers}" "${headers}/torch/csrc/api/include")
add_compile_options(-O2 -DNDEBUG)
# What libtorch needs of its own C++ runtime is found when it is loaded.
add_link_options(LINKER:--allow-shlib-undefined)

add_executable(bench_cases cases.cpp)
target_link_libraries(bench_cases PRIVATE benchmark::benchmark)
add_executable(bench_first_result first_result.cpp)
add_executable(bench_model model.cpp)
