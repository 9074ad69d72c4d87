# Random programs under random stacks of modes, subclasses, names and switches.
keyrail_add_plugin(blend SOURCES blend.cpp DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/blend")

keyrail_add_test(stacks stacks_test.cpp)
target_compile_definitions(test_stacks PRIVATE BLEND_FOLDER="$<TARGET_FILE_DIR:keyrail_blend>")
add_dependencies(test_stacks keyrail_aten keyrail_cpu keyrail_blend keyrail_names
                 keyrail_no_dispatch)
