# These give files to the built command, with little memory and a small stack: see docs/limits.md.
# A sanitizer can start in neither.
if(KEYRAIL_PYTHON AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME limits COMMAND "${KEYRAIL_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(limits PROPERTIES TIMEOUT 600
                       ENVIRONMENT "KEYRAIL_TEST_BUILD=${PROJECT_BINARY_DIR}")
endif()
