keyrail_add_test(int8_weight int8_weight_test.cpp)
target_link_libraries(test_int8_weight PRIVATE Keyrail::model)
target_compile_definitions(test_int8_weight PRIVATE
                           DEFERRED_FOLDER="${PROJECT_BINARY_DIR}/tests/plugins/deferred")
add_dependencies(test_int8_weight keyrail_aten keyrail_cpu keyrail_int8_weight keyrail_tv_tensors
                 keyrail_deferred keyrail_names)
