keyrail_add_test(fused fused_test.cpp)
add_dependencies(test_fused keyrail_cpu keyrail_meta)
