# These give files to the built command: see docs/limits.md.
if(KEYRAIL_PYTHON)
  add_test(NAME limits COMMAND "${KEYRAIL_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(limits PROPERTIES TIMEOUT 600
                       ENVIRONMENT "KEYRAIL_TEST_BUILD=${PROJECT_BINARY_DIR}")
endif()
