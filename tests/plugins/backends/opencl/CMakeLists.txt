if(NOT TARGET keyrail_opencl)
  return()
endif()
find_package(OpenCL REQUIRED)

keyrail_add_test(opencl cache_test.cpp device_test.cpp driver.cpp)
add_dependencies(test_opencl keyrail_opencl keyrail_cpu keyrail_aten)
target_link_libraries(test_opencl PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
# So that the plugin calls the functions of driver.cpp in place of the loader's.
target_link_options(test_opencl PRIVATE -rdynamic)

# The tests share compiled programs, but not with the user. PoCL shows two devices.
set(cache "${CMAKE_CURRENT_BINARY_DIR}/cache")
set(settings "XDG_CACHE_HOME=${cache}" "POCL_CACHE_DIR=${cache}/pocl"
             "POCL_DEVICES=pthread pthread"
             "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/leaks_of_pocl.txt'")
set_tests_properties(opencl PROPERTIES ENVIRONMENT "${settings}" SKIP_RETURN_CODE 77)

add_test(NAME opencl_conforms COMMAND keyrail conform --device opencl --strict)
set_tests_properties(opencl_conforms PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 600
                     SKIP_REGULAR_EXPRESSION "no OpenCL platform was found")
