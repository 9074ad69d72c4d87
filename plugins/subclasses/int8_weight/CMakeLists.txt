keyrail_add_plugin(int8_weight SOURCES plugin.cpp)
target_link_libraries(keyrail_int8_weight PRIVATE Keyrail::aten)
