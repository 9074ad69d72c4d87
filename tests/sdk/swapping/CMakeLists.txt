# A process of its own, since it replaces the host's device.
keyrail_add_test(swapping swapping_test.cpp)
target_link_libraries(test_swapping PRIVATE Keyrail::model)
add_dependencies(test_swapping keyrail_aten keyrail_cpu keyrail_names keyrail_probe swappable_1
                 swappable_2)
target_compile_definitions(test_swapping PRIVATE TEST_PLUGINS="${PROJECT_BINARY_DIR}/tests/plugins")
