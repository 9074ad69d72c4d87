keyrail_add_plugin(boxes SOURCES boxes.cpp DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/plugin")
target_link_libraries(keyrail_boxes PRIVATE Keyrail::aten)

add_dependencies(test_guide_operators keyrail_boxes keyrail_meta)
target_compile_definitions(test_guide_operators PRIVATE
                           BOXES_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/plugin")
