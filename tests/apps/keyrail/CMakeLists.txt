# These tests run the built command.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(command ${sources})
target_link_libraries(test_command PRIVATE keyrail_model_objects)
target_compile_definitions(test_command PRIVATE
  KEYRAIL_COMMAND="$<TARGET_FILE:keyrail>"
  KEYRAIL_DEFERRED_FOLDER="$<TARGET_FILE_DIR:keyrail_deferred>"
  KEYRAIL_TEST_PLUGINS="${PROJECT_BINARY_DIR}/tests/plugins"
  KEYRAIL_DIGITS="${PROJECT_SOURCE_DIR}/apps/examples/digits")
add_dependencies(test_command demo_parts keyrail_meta keyrail_deferred)
add_dependencies(test_command keyrail_check_numerics keyrail_no_dispatch keyrail_profiler)
add_dependencies(test_command keyrail_plain relay misbehaving needy swappable_1)
