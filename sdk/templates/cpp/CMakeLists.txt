cmake_minimum_required(VERSION 3.22)
project(acme LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

find_package(Keyrail 0.1 REQUIRED)
keyrail_add_plugin(acme SOURCES plugin.cpp)

enable_testing()
add_executable(test_acme test.cpp)
target_link_libraries(test_acme PRIVATE Keyrail::host)
add_test(NAME test_acme COMMAND test_acme)
set_tests_properties(test_acme PROPERTIES
                     ENVIRONMENT "KEYRAIL_PLUGIN_PATH=${CMAKE_CURRENT_BINARY_DIR}")
