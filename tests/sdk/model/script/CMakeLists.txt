file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(model_script ${sources})
target_link_libraries(test_model_script PRIVATE keyrail_model_objects)
add_dependencies(test_model_script keyrail_aten keyrail_cpu keyrail_deferred)
target_compile_definitions(test_model_script PRIVATE
                           DEFERRED_FOLDER="${PROJECT_BINARY_DIR}/tests/plugins/deferred")
