# It runs `keyrail replay` on what the mode saves.
keyrail_add_test(compare compare_test.cpp)
target_link_libraries(test_compare PRIVATE Keyrail::model)
target_compile_definitions(test_compare PRIVATE
  COMMAND_FOLDER="$<TARGET_FILE_DIR:keyrail>"
  TEST_PLUGINS="$<TARGET_FILE_DIR:keyrail_deferred>:$<TARGET_FILE_DIR:keyrail_faulty>")
add_dependencies(test_compare demo_parts keyrail_faulty keyrail_compare)
