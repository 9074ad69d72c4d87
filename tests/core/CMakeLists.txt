set(test_plugins "${PROJECT_BINARY_DIR}/tests/plugins")
keyrail_add_plugin(plain SOURCES plain/plain.c DIRECTORY "${test_plugins}/plain")
target_compile_options(keyrail_plain PRIVATE -pedantic-errors)

add_library(relay MODULE relay.c)
target_link_libraries(relay PRIVATE Keyrail::abi)
set_target_properties(relay PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${test_plugins}")

add_executable(plain_host plain/host.c)
target_compile_options(plain_host PRIVATE -pedantic-errors)
target_link_libraries(plain_host PRIVATE Keyrail::core)
set_target_properties(plain_host PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(core ${sources})
add_dependencies(test_core keyrail_plain relay plain_host keyrail_aten keyrail_cpu keyrail_logging)
target_link_options(test_core PRIVATE LINKER:--export-dynamic-symbol=relay_start)
target_compile_definitions(test_core PRIVATE
  RELAY_LIBRARY="$<TARGET_FILE:relay>"
  CORE_LIBRARY="$<TARGET_SONAME_FILE:keyrail_core>"
  PLAIN_HOST="$<TARGET_FILE:plain_host>"
  PLAIN_FOLDER="${test_plugins}/plain")

find_package(Threads REQUIRED)
add_executable(test_modes_from_c plain/modes.c)
target_compile_options(test_modes_from_c PRIVATE -pedantic-errors)
target_link_libraries(test_modes_from_c PRIVATE Keyrail::core Threads::Threads)
set_target_properties(test_modes_from_c PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_dependencies(test_modes_from_c keyrail_aten keyrail_cpu keyrail_logging keyrail_no_dispatch)
add_dependencies(test_core keyrail_no_dispatch keyrail_profiler)
add_test(NAME modes_from_c COMMAND test_modes_from_c modes.log)
set_tests_properties(modes_from_c PROPERTIES ENVIRONMENT KEYRAIL_MODES=logging:file=modes.log)

add_executable(test_swapping_from_c plain/swapping.c)
target_compile_options(test_swapping_from_c PRIVATE -pedantic-errors)
target_link_libraries(test_swapping_from_c PRIVATE Keyrail::core)
set_target_properties(test_swapping_from_c PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_dependencies(test_swapping_from_c keyrail_aten keyrail_cpu swappable_1 swappable_2)
add_test(NAME swapping_from_c
         COMMAND test_swapping_from_c $<TARGET_FILE:swappable_1> $<TARGET_FILE:swappable_2>)
