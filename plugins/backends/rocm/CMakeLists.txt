option(KEYRAIL_ROCM "Build the rocm plugin if HIP is found" ON)
set(KEYRAIL_ROCM_ARCHITECTURES "gfx90a;gfx1030" CACHE STRING "The AMD GPUs to build code for")

if(NOT KEYRAIL_ROCM)
  message(STATUS "Skipping the rocm plugin: KEYRAIL_ROCM is off")
  return()
endif()
find_program(KEYRAIL_HIPCC hipcc PATHS /opt/rocm/bin)
find_path(KEYRAIL_HIP_INCLUDE_DIR hip/hip_runtime_api.h PATHS /opt/rocm/include)
find_library(KEYRAIL_HIP_LIBRARY amdhip64 PATHS /opt/rocm/lib)
if(NOT KEYRAIL_HIPCC OR NOT KEYRAIL_HIP_INCLUDE_DIR OR NOT KEYRAIL_HIP_LIBRARY)
  message(STATUS "Skipping the rocm plugin: hipcc and HIP's runtime were not found")
  return()
endif()

include(../gpu/sources.cmake)

list(TRANSFORM KEYRAIL_ROCM_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE targets)
# Left to itself, hipcc picks NVIDIA's platform wherever it finds nvcc.
keyrail_compile_gpu_kernels(objects "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd
                            ${CMAKE_CXX_COMPILER_LAUNCHER} "${KEYRAIL_HIPCC}"
                            -fPIC -fvisibility=hidden ${targets})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME keyrail-rocm)
keyrail_install_licence(hip /usr/share/doc/libamdhip64-dev/copyright)
keyrail_install_licence(rocm_device_libs /usr/share/doc/rocm-device-libs/copyright)

keyrail_add_plugin(rocm SOURCES plugin.cpp "${gpu_folder}/platform/runtime.cpp"
                                ${gpu_without_libraries} ${objects})
target_include_directories(keyrail_rocm PRIVATE .)
target_include_directories(keyrail_rocm SYSTEM PRIVATE "${KEYRAIL_HIP_INCLUDE_DIR}")
target_compile_definitions(keyrail_rocm PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(keyrail_rocm PRIVATE keyrail_gpu_host "${KEYRAIL_HIP_LIBRARY}")
