keyrail_add_test(overrides overrides_test.cpp c_subclass.c)
add_dependencies(test_overrides keyrail_aten keyrail_cpu)
