keyrail_add_plugin(probe SOURCES probe.cpp DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/probe")
