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

# The plugins alone are built with AddressSanitizer, and its run time is preloaded into the programs
# that use them. Fibers need no annotations, as their frames stay on their own stacks.
set(sanitized "")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_options(emulated_kernels PUBLIC -O1 -fsanitize=address
                         -fno-sanitize-address-use-after-scope)
  target_link_options(emulated_kernels PUBLIC -fsanitize=address)
  set(options detect_leaks=0 detect_stack_use_after_return=0 malloc_context_size=0
              quarantine_size_mb=8 print_legend=0)
  list(JOIN options ":" options)
  set(sanitized "LD_PRELOAD=${runtime}" "ASAN_OPTIONS=${options}")
elseif(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  message(STATUS "The emulated GPUs run without AddressSanitizer, which is set up only for GCC")
endif()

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
  add_test(NAME conform_emulated${size}
           COMMAND keyrail conform --device emulated${size} --strict --seed ${size})
  set(tests gpu_emulated${size} conform_emulated${size})
  if(sanitized)
    foreach(access read write)
      set(test gpu_emulated${size}_stops_a_${access})
      add_test(NAME ${test} COMMAND test_gpu --no-skip "--test-case=a ${access} past the end*")
      string(TOUPPER ${access} word)
      set_tests_properties(${test} PROPERTIES
                           PASS_REGULAR_EXPRESSION "heap-buffer-overflow.*${word} of size")
      list(APPEND tests ${test})
    endforeach()
  endif()

  # With exact sizes, a block that the allocator kept serves only a tensor that ends where it does.
  set(settings KEYRAIL_TEST_DEVICE=emulated${size} "KEYRAIL_TEST_PLUGINS=${folder}"
               "KEYRAIL_PLUGIN_PATH=${folder}" KEYRAIL_GPU_EXACT_SIZES=1 OMP_NUM_THREADS=1
               ${sanitized})
  set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 600)
endforeach()
