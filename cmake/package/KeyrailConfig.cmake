# find_package(Keyrail) gives keyrail_add_plugin() and these targets:
#
#   Keyrail::abi      the C header: all that a plugin in C needs
#   Keyrail::cpp      the C++ layer
#   Keyrail::aten     a C++ function for each operator
#   Keyrail::core     libkeyrail, for a host in C
#   Keyrail::host     those four, for a host in C++
#   Keyrail::model    all that and libkeyrail_model, for a host that runs models
#   Keyrail::command  the keyrail command
if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Keyrail_FOUND FALSE)
  set(Keyrail_NOT_FOUND_MESSAGE "Keyrail needs CMake 3.22 or later.")
  return()
endif()

cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/KeyrailTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KeyrailPlugin.cmake")
