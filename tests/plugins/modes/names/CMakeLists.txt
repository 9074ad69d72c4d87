keyrail_add_test(names names_test.cpp)
target_link_libraries(test_names PRIVATE Keyrail::model)
target_compile_definitions(test_names PRIVATE
                           DEFERRED_FOLDER="${PROJECT_BINARY_DIR}/tests/plugins/deferred")
add_dependencies(test_names keyrail_aten keyrail_cpu keyrail_names keyrail_deferred)
