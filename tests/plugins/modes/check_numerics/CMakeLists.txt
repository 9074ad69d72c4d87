keyrail_add_test(check_numerics check_numerics_test.cpp)
target_compile_definitions(test_check_numerics PRIVATE
                           DEFERRED_FOLDER="$<TARGET_FILE_DIR:keyrail_deferred>")
add_dependencies(test_check_numerics keyrail_aten keyrail_cpu keyrail_deferred keyrail_meta
                 keyrail_check_numerics)
