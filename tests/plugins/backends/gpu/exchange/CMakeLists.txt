# DLPack exchange of GPU memory, through the Python package and on the emulated devices.
if(NOT TARGET keyrail_python)
  return()
endif()

set(folder "${PROJECT_BINARY_DIR}/tests/plugins/foreign")
keyrail_add_plugin(foreign SOURCES foreign.cpp DIRECTORY "${folder}")

# Python has no C++ runtime at its start, when AddressSanitizer looks for one.
get_directory_property(settings DIRECTORY ../emulated DEFINITION sanitized)
list(TRANSFORM settings APPEND ":libstdc++.so.6" REGEX "^LD_PRELOAD=")
list(APPEND settings "PYTHONPATH=${PROJECT_BINARY_DIR}/python" KEYRAIL_DISABLE=cuda,rocm
     "KEYRAIL_PLUGIN_PATH=${folder}:${PROJECT_BINARY_DIR}/tests/plugins/emulated")

add_test(NAME gpu_exchange COMMAND "${KEYRAIL_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(gpu_exchange PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 600)
