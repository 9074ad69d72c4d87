set(gpu "${PROJECT_SOURCE_DIR}/plugins/backends/gpu")
set(cuda "${PROJECT_SOURCE_DIR}/plugins/backends/cuda")

keyrail_add_test(cuda_host descriptions_test.cpp plan_cache_test.cpp "${cuda}/descriptions.cpp")
target_include_directories(test_cuda_host PRIVATE "${cuda}" "${gpu}")
add_dependencies(test_cuda_host keyrail_cpu keyrail_aten)

add_executable(gpu_timer check/timer.cpp)
target_link_libraries(gpu_timer PRIVATE Keyrail::model Keyrail::aten)
set_target_properties(gpu_timer PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

# The bundle is packed from the folder that the Makefile builds in.
if(TARGET keyrail_python AND PROJECT_BINARY_DIR STREQUAL "${PROJECT_SOURCE_DIR}/build")
  add_test(NAME gpu_bundle
           COMMAND "${KEYRAIL_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/test_bundle.py")
  set_tests_properties(gpu_bundle PROPERTIES TIMEOUT 600)
endif()

if(NOT TARGET keyrail_cuda)
  add_custom_target(gpu_check_parts VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E echo "error: this needs the CUDA toolkit, and KEYRAIL_CUDA on"
    COMMAND "${CMAKE_COMMAND}" -E false)
  return()
endif()

add_custom_target(gpu_check_parts)
add_dependencies(gpu_check_parts test_gpu gpu_timer keyrail keyrail_conform plugins)
