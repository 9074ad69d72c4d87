keyrail_add_plugin(earlier SOURCES earlier.c DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
keyrail_add_test(earlier_plugin earlier_test.cpp)
add_dependencies(test_earlier_plugin keyrail_earlier keyrail_cpu)
target_compile_definitions(test_earlier_plugin PRIVATE EARLIER_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
