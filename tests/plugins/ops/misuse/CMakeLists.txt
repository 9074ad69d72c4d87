set(command "${PROJECT_SOURCE_DIR}/apps/keyrail")
keyrail_add_test(misuse misuse_test.cpp mutation.cpp small_memory.cpp "${command}/child_process.cpp")
target_include_directories(test_misuse PRIVATE "${command}")
target_link_libraries(test_misuse PRIVATE keyrail_conform_cases)
add_dependencies(test_misuse keyrail_aten keyrail_fused keyrail_compiled keyrail_cpu keyrail_meta
                 keyrail_names keyrail_int8_weight keyrail_tv_tensors)
