file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(model_script ${sources})
target_link_libraries(test_model_script PRIVATE keyrail_model_objects)
add_dependencies(test_model_script keyrail_aten keyrail_cpu)
