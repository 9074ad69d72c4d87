set(folder "${PROJECT_BINARY_DIR}/tests/plugins/guide_backend")
keyrail_add_plugin(acme SOURCES acme.cpp DIRECTORY "${folder}")
keyrail_add_plugin(acme_extras SOURCES acme_extras.cpp DIRECTORY "${folder}")

target_compile_definitions(test_guide_backend PRIVATE PLUGIN_FOLDER="${folder}")
add_dependencies(test_guide_backend keyrail_acme keyrail_acme_extras)
