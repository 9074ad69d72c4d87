file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(model_files ${sources})
target_link_libraries(test_model_files PRIVATE keyrail_model_objects)
add_dependencies(test_model_files keyrail_aten keyrail_cpu)
