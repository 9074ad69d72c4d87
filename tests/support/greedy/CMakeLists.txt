keyrail_add_plugin(greedy SOURCES greedy.cpp DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/greedy")
add_dependencies(keyrail_greedy keyrail_compiled)
