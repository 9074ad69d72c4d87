# These tests run the built command on the device of tests/support/flawed.
find_package(nlohmann_json REQUIRED)

keyrail_add_test(conform conform_test.cpp ../keyrail/command.cpp)
target_link_libraries(test_conform PRIVATE keyrail_model_objects nlohmann_json::nlohmann_json)
target_compile_definitions(test_conform PRIVATE
  KEYRAIL_COMMAND="$<TARGET_FILE:keyrail>"
  TEST_PLUGINS="$<TARGET_FILE_DIR:keyrail_flawed>:$<TARGET_FILE_DIR:keyrail_deferred>"
  FAULTY_FOLDER="$<TARGET_FILE_DIR:keyrail_faulty>")
add_dependencies(test_conform demo_parts keyrail_conform keyrail_faulty keyrail_flawed keyrail_meta)
set_tests_properties(conform PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)

# The host's kernels on any strides, against themselves on contiguous tensors.
# One for another namespace than aten's may lack a recipe, and so be unchecked.
add_test(NAME conform_cpu COMMAND keyrail conform --sample 3)
set_tests_properties(conform_cpu PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1 TIMEOUT 600
                     FAIL_REGULAR_EXPRESSION "unchecked +aten::")
