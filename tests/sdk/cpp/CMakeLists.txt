file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(sdk ${sources})
add_dependencies(test_sdk keyrail_aten keyrail_cpu)
