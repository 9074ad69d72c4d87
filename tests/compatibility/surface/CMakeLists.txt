# What users have been promised beside the ABI is in lists/. The test `surface` holds this build to
# it, and the target record_surface adds what is new.
if(TARGET keyrail_python)
  set(python "${KEYRAIL_PYTHON}")
else()
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  set(python "${Python3_EXECUTABLE}")
  set(without --without-python)
endif()
set(check "${python}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py" "${PROJECT_BINARY_DIR}" ${without})

add_test(NAME surface COMMAND ${check})
add_custom_target(record_surface COMMAND ${check} --record VERBATIM)
add_dependencies(record_surface plugins keyrail keyrail_conform keyrail_deferred keyrail_flawed)

if(TARGET keyrail_python)
  add_dependencies(record_surface keyrail_python)
  add_test(NAME surface_rules
           COMMAND "${python}" -B -m pytest -q -o "pythonpath='${CMAKE_CURRENT_SOURCE_DIR}'"
                   "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(surface_rules PROPERTIES
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
