file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(model_graph ${sources})
target_link_libraries(test_model_graph PRIVATE keyrail_model_objects)
