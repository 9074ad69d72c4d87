file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(model_passes ${sources})
target_link_libraries(test_model_passes PRIVATE keyrail_model_objects)
add_dependencies(test_model_passes keyrail_cpu keyrail_meta)
