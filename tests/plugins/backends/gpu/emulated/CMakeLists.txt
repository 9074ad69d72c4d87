# The GPU plugins' kernels and host code, built for the host. They are never installed.
find_package(Boost REQUIRED COMPONENTS context)
set(folder "${PROJECT_BINARY_DIR}/tests/plugins/emulated")

# As a GPU's compiler has them, kernels may read any memory as any type.
set_source_files_properties(${gpu_device_sources} PROPERTIES LANGUAGE CXX
                            COMPILE_OPTIONS "-fno-strict-aliasing;-Wno-unknown-pragmas")
set(by_warps "/(attention|fold|normalize|sequence)\\.cu$")
set(with_warps ${gpu_device_sources})
set(without_warps ${gpu_device_sources})
list(FILTER with_warps INCLUDE REGEX "${by_warps}")
list(FILTER without_warps EXCLUDE REGEX "${by_warps}")

add_library(emulated_kernels OBJECT block.cpp ${without_warps} ${gpu_without_libraries})
target_include_directories(emulated_kernels PUBLIC .)
target_link_libraries(emulated_kernels PUBLIC keyrail_gpu_host Boost::context)

keyrail_add_test(gpu_emulator block_test.cpp block.cpp)
target_include_directories(test_gpu_emulator PRIVATE "${gpu_folder}")
target_link_libraries(test_gpu_emulator PRIVATE Boost::context)

# These cases are slow, and their kernels are the same for both sizes.
set(selection_for_64 "--test-case-exclude=matrix products*,convolutions*,sorts*")
foreach(size 32 64)
  keyrail_add_plugin(emulated${size} SOURCES plugin.cpp runtime.cpp ${with_warps}
                     DIRECTORY "${folder}")
  target_compile_definitions(keyrail_emulated${size} PRIVATE EMULATED_WARP_SIZE=${size})
  target_link_libraries(keyrail_emulated${size} PRIVATE emulated_kernels keyrail_gpu_host)

  add_test(NAME gpu_emulated${size}
           COMMAND test_gpu --test-suite-exclude=large ${selection_for_${size}})
  set(settings KEYRAIL_TEST_DEVICE=emulated${size} "KEYRAIL_TEST_PLUGINS=${folder}"
               KEYRAIL_GPU_EXACT_SIZES=1)
  set_tests_properties(gpu_emulated${size} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 600)
endforeach()
