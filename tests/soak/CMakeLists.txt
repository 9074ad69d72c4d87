# `make soak` runs both programs at length.
add_executable(soak soak.cpp usage.cpp)
target_link_libraries(soak PRIVATE Keyrail::model)
target_compile_definitions(soak PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures"
                                        DEFERRED_FOLDER="$<TARGET_FILE_DIR:keyrail_deferred>")
set_target_properties(soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_dependencies(soak plugins keyrail_deferred)
add_test(NAME soak COMMAND soak 100000 500)
set_tests_properties(soak PROPERTIES TIMEOUT 600)

# It asks the C library about the heap, which a sanitizer takes over.
if(TARGET keyrail_python AND NOT KEYRAIL_SANITIZERS)
  add_test(NAME soak_python
           COMMAND "${KEYRAIL_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/soak.py" 50000 300)
  set_tests_properties(soak_python PROPERTIES TIMEOUT 600
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
