cmake_minimum_required(VERSION 3.22)
project(acme LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

find_package(Keyrail 0.1 REQUIRED)
keyrail_add_plugin(acme SOURCES plugin.c)

enable_testing()
add_executable(test_acme test.c)
target_link_libraries(test_acme PRIVATE Keyrail::core)
add_test(NAME test_acme COMMAND test_acme)
set_tests_properties(test_acme PROPERTIES
                     ENVIRONMENT "KEYRAIL_PLUGIN_PATH=${CMAKE_CURRENT_BINARY_DIR}")
