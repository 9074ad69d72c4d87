cmake_minimum_required(VERSION 3.22)
project(c_host LANGUAGES C)

find_package(Keyrail 0.1 REQUIRED)
add_executable(c_host main.c)
target_link_libraries(c_host PRIVATE Keyrail::model)
