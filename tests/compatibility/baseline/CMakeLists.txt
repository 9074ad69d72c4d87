add_executable(list_operators list_operators.cpp)
target_link_libraries(list_operators PRIVATE Keyrail::core)
set_target_properties(list_operators PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

if(KEYRAIL_PYTHON)
  add_test(NAME abi_baseline COMMAND "${KEYRAIL_PYTHON}" -m pytest -q -o
           "pythonpath='${CMAKE_CURRENT_SOURCE_DIR}'" "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(abi_baseline PROPERTIES TIMEOUT 600
                       ENVIRONMENT "KEYRAIL_TEST_BUILD=${PROJECT_BINARY_DIR}")
endif()
