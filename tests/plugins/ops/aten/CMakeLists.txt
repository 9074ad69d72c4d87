add_subdirectory(probe)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(aten ${sources})
add_dependencies(test_aten keyrail_aten keyrail_cpu keyrail_meta keyrail_deferred keyrail_probe
                 keyrail_plain)
target_compile_definitions(test_aten PRIVATE
  TEST_PLUGINS="${PROJECT_BINARY_DIR}/tests/plugins"
  GENERATED_FUNCTIONS="${PROJECT_BINARY_DIR}/sdk/cpp/generator/aten.cpp")
