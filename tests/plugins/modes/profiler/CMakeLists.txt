find_package(nlohmann_json REQUIRED)

keyrail_add_test(profiler profiler_test.cpp)
target_link_libraries(test_profiler PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(test_profiler PRIVATE
                           DEFERRED_FOLDER="$<TARGET_FILE_DIR:keyrail_deferred>")
add_dependencies(test_profiler keyrail_aten keyrail_cpu keyrail_deferred keyrail_profiler)
