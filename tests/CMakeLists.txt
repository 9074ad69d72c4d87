find_package(doctest REQUIRED)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest Keyrail::host)
target_include_directories(test_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_main PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  KEYRAIL_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# Test code need not be fast, and unoptimised it builds in a third of the time.
target_compile_options(test_main PUBLIC -O0 -fPIC)
keyrail_precompile(test_main <doctest/doctest.h> <keyrail/aten.hpp> <keyrail/plugin.hpp>
                   <filesystem> <fstream> <thread>)

# keyrail_add_test(NAME file...) builds the doctest suite test_NAME and gives it to CTest.
function(keyrail_add_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE test_main)
  target_precompile_headers(test_${name} REUSE_FROM test_main)
  list(FILTER ARGN INCLUDE REGEX "\\.c$")
  set_source_files_properties(${ARGN} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  set_target_properties(test_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

keyrail_add_folders(support/* core sdk/* plugins/*/* apps/* docs compatibility embedding faults
                    limits soak fuzz)

# ThreadSanitizer is slow, so of the large suites it gets the cases whose names speak of threads.
# It cannot see into OpenMP's library, so none of them may open a parallel region.
if(KEYRAIL_SANITIZERS STREQUAL "thread")
  foreach(name aten cpu cpu_dense model)
    add_test(NAME threads_of_${name}
             COMMAND test_${name} --test-case=*thread* "--test-case-exclude=*parallel region*")
    set_tests_properties(threads_of_${name} PROPERTIES TIMEOUT 600
                         FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endif()
