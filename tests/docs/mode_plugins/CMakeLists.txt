set(folder "${PROJECT_BINARY_DIR}/tests/plugins/guide_modes")
keyrail_add_plugin(count_calls SOURCES count_calls.cpp DIRECTORY "${folder}")
keyrail_add_plugin(no_empty SOURCES no_empty.c DIRECTORY "${folder}")

target_compile_definitions(test_guide_modes PRIVATE PLUGIN_FOLDER="${folder}")
add_dependencies(test_guide_modes keyrail_count_calls keyrail_no_empty keyrail_no_dispatch)
