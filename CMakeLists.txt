cmake_minimum_required(VERSION 3.22)
project(Keyrail VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A tensor runtime in which everything but the dispatcher is a plugin")

option(KEYRAIL_BUILD_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(BuildSettings)
include(KeyrailPlugin)
include(Licences)

# Each component is a package: see cmake/packing.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME keyrail)

# Every plugin in the tree, and the least that runs a model.
add_custom_target(plugins)
add_custom_target(demo_parts)

add_subdirectory(core)
add_subdirectory(sdk/cpp)

# A plugin, a library or an app joins the build by having a CMakeLists.txt.
keyrail_add_folders(plugins/ops/* sdk/model plugins/backends/* plugins/modes/* plugins/subclasses/*
                    apps/*)
add_subdirectory(cmake/package)

# Only a wheel's build makes the Python package unasked.
if(SKBUILD)
  add_subdirectory(sdk/python)
else()
  add_subdirectory(sdk/python EXCLUDE_FROM_ALL)
endif()
add_subdirectory(cmake/packing)

# `make parity` needs these and `deferred`, but none of the test suites.
add_subdirectory(tests/parity/primitives_only EXCLUDE_FROM_ALL)
add_subdirectory(tests/parity/strict_run EXCLUDE_FROM_ALL)
add_subdirectory(tests/parity/tiles EXCLUDE_FROM_ALL)
add_subdirectory(apps/examples/voice_detector EXCLUDE_FROM_ALL)

if(KEYRAIL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
else()
  add_subdirectory(tests/support/deferred EXCLUDE_FROM_ALL)
endif()

if(KEYRAIL_SANITIZERS)
  include(SanitizerHeaders)
endif()
