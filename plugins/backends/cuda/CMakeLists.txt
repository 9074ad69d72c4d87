option(KEYRAIL_CUDA "Build the cuda plugin if the CUDA toolkit is found" ON)
set(KEYRAIL_CUDA_ARCHITECTURES "80;90" CACHE STRING
    "The compute capabilities to build machine code for, oldest first. The last also gets PTX.")

if(NOT KEYRAIL_CUDA)
  message(STATUS "Skipping the cuda plugin: KEYRAIL_CUDA is off")
  return()
endif()
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "Skipping the cuda plugin: no CUDA toolkit of version 12 or later was found")
  return()
endif()
find_path(KEYRAIL_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})

include(../gpu/sources.cmake)

set(flags --expt-relaxed-constexpr -Xcompiler=-fPIC,-fvisibility=hidden -Xfatbin=-compress-all)
foreach(number IN LISTS KEYRAIL_CUDA_ARCHITECTURES)
  list(APPEND flags -gencode=arch=compute_${number},code=sm_${number})
endforeach()
list(GET KEYRAIL_CUDA_ARCHITECTURES -1 newest)
list(APPEND flags -gencode=arch=compute_${newest},code=compute_${newest})
keyrail_compile_gpu_kernels(objects ${CMAKE_CXX_COMPILER_LAUNCHER} "${CUDAToolkit_NVCC_EXECUTABLE}"
                            ${flags})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT KEYRAIL_CUDNN_INCLUDE_DIR)
  message(STATUS "The cuda plugin will not use cuDNN: the headers of version 9 were not found")
  list(FILTER sources EXCLUDE REGEX "/cudnn[a-z_]*.cpp$")
  list(APPEND sources "${gpu_folder}/platform/no_convolution_library.cpp")
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME keyrail-cuda)
set(toolkit "${CUDAToolkit_BIN_DIR}/..")
keyrail_install_licence(cudart "${toolkit}/EULA.txt" /usr/share/doc/cuda-cudart-*/copyright
                        "${toolkit}/*/nvidia_cuda_runtime-*.dist-info/licenses/License.txt")

keyrail_add_plugin(cuda SOURCES ${sources} "${gpu_folder}/platform/runtime.cpp" ${objects})
target_include_directories(keyrail_cuda PRIVATE .)
if(KEYRAIL_CUDNN_INCLUDE_DIR)
  target_include_directories(keyrail_cuda SYSTEM PRIVATE "${KEYRAIL_CUDNN_INCLUDE_DIR}")
endif()
# With the static runtime, the plugin loads on a machine that has no driver, and can say so.
target_link_libraries(keyrail_cuda PRIVATE keyrail_gpu_host CUDA::cudart_static ${CMAKE_DL_LIBS})
set_source_files_properties(library.cpp PROPERTIES COMPILE_DEFINITIONS
                            KEYRAIL_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
