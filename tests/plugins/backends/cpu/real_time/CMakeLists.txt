# A program of its own, because it replaces malloc, as the sanitizers would.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  keyrail_add_test(cpu_real_time real_time_test.cpp ../samples.cpp
                   "${PROJECT_SOURCE_DIR}/tests/support/stalls.cpp")
  target_link_libraries(test_cpu_real_time PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(test_cpu_real_time PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(test_cpu_real_time keyrail_cpu keyrail_aten)
endif()
