file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_plugin(fused SOURCES ${sources})
target_link_libraries(keyrail_fused PRIVATE Keyrail::aten)
add_dependencies(demo_parts keyrail_fused)
