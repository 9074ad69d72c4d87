# ONNX Runtime's side of the model suite. Like libtorch's, it is built apart.
cmake_minimum_required(VERSION 3.22)
project(OnnxRuntimeBench LANGUAGES CXX)

set(ONNXRUNTIME_ROOT "" CACHE PATH "A conda environment, or an unpacked release of ONNX Runtime")
set(CMAKE_CXX_STANDARD 20)

find_library(library onnxruntime PATHS "${ONNXRUNTIME_ROOT}/lib" NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_path(headers onnxruntime_cxx_api.h PATHS "${ONNXRUNTIME_ROOT}/include"
          PATH_SUFFIXES onnxruntime onnxruntime/core/session NO_DEFAULT_PATH NO_CACHE REQUIRED)

add_executable(bench_model model.cpp)
target_compile_options(bench_model PRIVATE -O2 -DNDEBUG)
target_include_directories(bench_model SYSTEM PRIVATE "${headers}")
target_link_libraries(bench_model PRIVATE "${library}")
# What it needs of its own C++ runtime is found when it is loaded.
target_link_options(bench_model PRIVATE LINKER:--allow-shlib-undefined)
