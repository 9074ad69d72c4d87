file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_plugin(logging SOURCES ${sources})
add_dependencies(demo_parts keyrail_logging)
