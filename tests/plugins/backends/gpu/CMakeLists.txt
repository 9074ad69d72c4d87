include("${PROJECT_SOURCE_DIR}/plugins/backends/gpu/sources.cmake")

keyrail_add_test(gpu_host allocator_test.cpp unavailable_test.cpp walk_test.cpp
                 "${gpu_folder}/backend/allocator.cpp" "${gpu_folder}/engines/geometry.cpp")
target_include_directories(test_gpu_host PRIVATE emulated "${gpu_folder}")
add_dependencies(test_gpu_host keyrail_cpu keyrail_aten)
target_compile_definitions(test_gpu_host PRIVATE KEYRAIL_HAS_CUDA=$<TARGET_EXISTS:keyrail_cuda>
                                                 KEYRAIL_HAS_ROCM=$<TARGET_EXISTS:keyrail_rocm>)
target_compile_options(test_gpu_host PRIVATE -Wno-unknown-pragmas)

# The emulated devices are slow to build, and have AddressSanitizer in the release build.
if(KEYRAIL_SANITIZERS)
  return()
endif()

# One program tests every GPU device, real or emulated.
file(GLOB on_device CONFIGURE_DEPENDS on_device/*.cpp)
add_executable(test_gpu ${on_device})
target_link_libraries(test_gpu PRIVATE test_main Keyrail::model)
add_dependencies(test_gpu keyrail_cpu keyrail_aten)
set_target_properties(test_gpu PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
# These two go through every element of every case.
set_source_files_properties(on_device/agreement.cpp on_device/samples.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)

foreach(device cuda rocm)
  if(TARGET keyrail_${device})
    add_test(NAME gpu_${device} COMMAND test_gpu)
    set_tests_properties(gpu_${device} PROPERTIES ENVIRONMENT KEYRAIL_TEST_DEVICE=${device}
                         SKIP_RETURN_CODE 77)
  endif()
endforeach()

add_subdirectory(emulated)
add_subdirectory(exchange)
add_subdirectory(no_driver)
