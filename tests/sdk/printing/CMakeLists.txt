file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(printing ${sources})
target_link_libraries(test_printing PRIVATE names_key_folder)
add_dependencies(test_printing keyrail_aten keyrail_cpu)
