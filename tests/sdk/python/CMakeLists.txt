# The Python package's tests, if the package is being built.
if(TARGET keyrail_python)
  add_test(NAME python
           COMMAND "${KEYRAIL_PYTHON}" -m pytest -q -o "pythonpath='${CMAKE_CURRENT_SOURCE_DIR}'"
                   "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(python PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  # It asks the C library about the heap, which a sanitizer takes over.
  if(KEYRAIL_SANITIZERS)
    set_property(TEST python APPEND PROPERTY ENVIRONMENT
                 "PYTEST_ADDOPTS=--ignore='${CMAKE_CURRENT_SOURCE_DIR}/test_plan_memory.py'")
  endif()
endif()
