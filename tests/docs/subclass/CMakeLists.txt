add_dependencies(test_guide_subclass keyrail_tv_tensors keyrail_int8_weight keyrail_half_weight)
target_link_libraries(test_guide_subclass PRIVATE Keyrail::model)
target_compile_definitions(test_guide_subclass PRIVATE
                           HALF_WEIGHT_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/plugin")
keyrail_add_plugin(half_weight SOURCES half_weight.cpp
                   DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/plugin")
add_dependencies(test_guide_names keyrail_names)
