file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_plugin(compare SOURCES ${sources})
