set(folder "${PROJECT_BINARY_DIR}/bench/keyrail")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${folder}")

keyrail_add_plugin(identity SOURCES identity_plugin.cpp DIRECTORY "${folder}/plugins")

add_executable(bench_cases cases.cpp)
target_link_libraries(bench_cases PRIVATE Keyrail::model Keyrail::aten benchmark::benchmark)
add_dependencies(bench_cases plugins keyrail_identity)

add_executable(bench_first_result first_result.cpp)
target_link_libraries(bench_first_result PRIVATE Keyrail::model)
add_dependencies(bench_first_result plugins)

add_executable(bench_interposers interposers.cpp)
target_link_libraries(bench_interposers PRIVATE Keyrail::host benchmark::benchmark)
add_dependencies(bench_interposers plugins keyrail_identity)

# The model suite needs only the plugins of the demo, and so no GPU's.
add_executable(bench_model model.cpp)
target_link_libraries(bench_model PRIVATE Keyrail::model)
target_compile_definitions(bench_model PRIVATE BENCH_KEYRAIL_VERSION="${PROJECT_VERSION}")
add_dependencies(bench_model demo_parts)
