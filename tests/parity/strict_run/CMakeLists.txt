add_executable(strict_run strict_run.cpp ../../support/stalls.cpp)
target_include_directories(strict_run PRIVATE ../..)
target_link_libraries(strict_run PRIVATE Keyrail::model ${CMAKE_DL_LIBS})
set_target_properties(strict_run PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
