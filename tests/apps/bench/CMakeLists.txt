find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME bench_report
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_report.py")
set_tests_properties(bench_report PROPERTIES
                     ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/apps/bench")
