keyrail_add_plugin(faulty SOURCES faulty.cpp DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/faulty")
add_dependencies(keyrail_faulty keyrail_deferred)
