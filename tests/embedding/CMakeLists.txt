# Keyrail in a process that it does not own: among threads, after main(), and in a host that goes.
find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_compile_definitions(KEYRAIL_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures"
                        TEST_PLUGINS="${PROJECT_BINARY_DIR}/tests/plugins")
add_compile_options(-O0)
link_libraries(Threads::Threads)

keyrail_add_test(embedding concurrency_test.cpp lifetimes_test.cpp)
target_link_libraries(test_embedding PRIVATE Keyrail::model)
add_dependencies(test_embedding keyrail_cpu keyrail_meta keyrail_names keyrail_logging
                 keyrail_profiler keyrail_deferred keyrail_probe swappable_1 swappable_2)

add_executable(test_after_main after_main.cpp)
target_link_libraries(test_after_main PRIVATE Keyrail::model)
add_dependencies(test_after_main keyrail_cpu keyrail_meta keyrail_logging keyrail_profiler
                 keyrail_deferred)
add_test(NAME after_main_cpu COMMAND test_after_main cpu)
add_test(NAME after_main_deferred COMMAND test_after_main deferred)
add_test(NAME after_main_in_modes COMMAND test_after_main cpu)

# It exports one symbol, since GCC's unique ones would keep it from being unloaded.
add_library(guest MODULE guest.cpp)
target_link_libraries(guest PRIVATE Keyrail::model)
target_link_options(guest PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/guest.map")
add_executable(test_unloaded_host unloaded_host.c)
target_link_libraries(test_unloaded_host PRIVATE Keyrail::abi ${CMAKE_DL_LIBS})
add_dependencies(test_unloaded_host guest keyrail_cpu keyrail_meta keyrail_deferred)
add_test(NAME unloaded_host COMMAND test_unloaded_host $<TARGET_FILE:guest>)

set_tests_properties(embedding after_main_cpu after_main_deferred after_main_in_modes unloaded_host
                     PROPERTIES ENVIRONMENT OMP_NUM_THREADS=3 TIMEOUT 600)
set_property(TEST after_main_in_modes APPEND PROPERTY ENVIRONMENT
             KEYRAIL_MODES=logging:file=/dev/null,profiler:file=/dev/null)
