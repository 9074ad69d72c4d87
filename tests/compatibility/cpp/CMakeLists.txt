# Programs as a user of 1.0 wrote them: between them they use each C++ name that is promised. If one
# stops compiling or passing, mend the headers, not the program. New names go in new cases.
set(folder "${PROJECT_BINARY_DIR}/tests/plugins/veteran")
keyrail_add_plugin(veteran SOURCES veteran.cpp DIRECTORY "${folder}")
target_compile_options(keyrail_veteran PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
keyrail_add_test(cpp_promise ${sources})
target_link_libraries(test_cpp_promise PRIVATE Keyrail::model)
target_compile_definitions(test_cpp_promise PRIVATE VETERAN_FOLDER="${folder}")
add_dependencies(test_cpp_promise keyrail_veteran keyrail_aten keyrail_cpu keyrail_meta
                 keyrail_fused keyrail_names keyrail_tv_tensors)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME cpp_promise_aten
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_aten_functions.py"
                 "${PROJECT_BINARY_DIR}/sdk/cpp/generator/include/keyrail/aten.hpp")
