file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_plugin(compare SOURCES ${sources})
target_link_libraries(keyrail_compare PRIVATE keyrail_saving)
