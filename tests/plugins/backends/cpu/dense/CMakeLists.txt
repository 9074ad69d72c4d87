find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(cpu_dense ${sources})
target_link_libraries(test_cpu_dense PRIVATE Threads::Threads)
add_dependencies(test_cpu_dense keyrail_cpu keyrail_aten)

# As on older processors.
add_test(NAME cpu_dense_avx2 COMMAND test_cpu_dense)
add_test(NAME cpu_dense_baseline COMMAND test_cpu_dense)
set_tests_properties(cpu_dense_avx2 PROPERTIES
                     ENVIRONMENT "KEYRAIL_CPU_TARGET=avx2")
set_tests_properties(cpu_dense_baseline PROPERTIES
                     ENVIRONMENT "KEYRAIL_CPU_TARGET=baseline")
