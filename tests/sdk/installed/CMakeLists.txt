# The SDK as a stranger meets it: installed, moved, and used with another compiler than the core's.

# Never built. It tells clang-tidy how to read the sources that only these tests compile.
file(GLOB_RECURSE outside_sources CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/sdk/templates/*.c" "${PROJECT_SOURCE_DIR}/sdk/templates/*.cpp")
set(examples "${PROJECT_SOURCE_DIR}/apps/examples")
add_library(outside_sources OBJECT EXCLUDE_FROM_ALL ${outside_sources}
            "${examples}/c_host/main.c" "${examples}/cpp_host/main.cpp")
target_include_directories(outside_sources PRIVATE "${PROJECT_SOURCE_DIR}/sdk/templates/c"
                           "${PROJECT_SOURCE_DIR}/sdk/templates/cpp")
target_link_libraries(outside_sources PRIVATE Keyrail::model)

# A sanitizer's libraries work only with programs from the same compiler, built with the same flags.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

set(prefix "${PROJECT_BINARY_DIR}/tests/installed/prefix")
add_test(NAME install_sdk
         COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DPREFIX=${prefix}"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/install_and_move.cmake")
set_tests_properties(install_sdk PROPERTIES FIXTURES_SETUP installed_sdk)

if(KEYRAIL_PYTHON)
  set(settings "KEYRAIL_TEST_PREFIX=${prefix}" "KEYRAIL_TEST_BUILD=${PROJECT_BINARY_DIR}")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND settings CC=clang CXX=clang++)
  else()
    list(APPEND settings CC=gcc CXX=g++)
  endif()
  add_test(NAME vendor_kit COMMAND "${KEYRAIL_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(vendor_kit PROPERTIES FIXTURES_REQUIRED installed_sdk
                       ENVIRONMENT "${settings}" TIMEOUT 600)
endif()
