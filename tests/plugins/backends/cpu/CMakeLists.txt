file(GLOB sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_test(cpu ${sources})
add_dependencies(test_cpu keyrail_cpu keyrail_aten)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
target_link_libraries(test_cpu PRIVATE OpenMP::OpenMP_CXX Threads::Threads)
# The shared ones were compiled without OpenMP.
set_target_properties(test_cpu PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# `cpu` runs the best vector routines that the machine has, and these run the lesser ones.
foreach(target avx2 baseline)
  add_test(NAME cpu_${target} COMMAND test_cpu)
  set_tests_properties(cpu_${target} PROPERTIES ENVIRONMENT KEYRAIL_CPU_TARGET=${target})
endforeach()

keyrail_add_folders(*)
