# A program each, since they replace different parts of the process.
foreach(suite device_faults host_memory_faults save_faults)
  keyrail_add_test(${suite} ${suite}_test.cpp)
  target_link_libraries(test_${suite} PRIVATE Keyrail::model)
  add_dependencies(test_${suite} keyrail_aten keyrail_cpu keyrail_fused)
endforeach()

target_compile_definitions(test_device_faults PRIVATE
                           FRAGILE_FOLDER="$<TARGET_FILE_DIR:keyrail_fragile>")
add_dependencies(test_device_faults keyrail_fragile)

target_sources(test_host_memory_faults PRIVATE scarce_memory.cpp)
add_dependencies(test_host_memory_faults keyrail_logging keyrail_names)

target_sources(test_save_faults PRIVATE file_calls.cpp)
target_compile_definitions(test_save_faults PRIVATE
                           DEFERRED_FOLDER="$<TARGET_FILE_DIR:keyrail_deferred>"
                           FAULTY_FOLDER="$<TARGET_FILE_DIR:keyrail_faulty>")
add_dependencies(test_save_faults keyrail_compare keyrail_faulty keyrail_logging keyrail_profiler)
