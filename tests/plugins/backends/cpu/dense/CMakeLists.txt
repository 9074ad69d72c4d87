find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(cpu_dense ${sources})
target_link_libraries(test_cpu_dense PRIVATE Threads::Threads)
add_dependencies(test_cpu_dense plugins)
