file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(printing ${sources})
add_dependencies(test_printing keyrail_aten keyrail_cpu keyrail_names)
