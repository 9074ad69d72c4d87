# What a user with no GPU meets: for each GPU plugin that is built, and for an emulated one.
if(NOT KEYRAIL_PYTHON)
  return()
endif()

get_directory_property(sanitized DIRECTORY ../emulated DEFINITION sanitized)
list(TRANSFORM sanitized APPEND ":libstdc++.so.6" REGEX "^LD_PRELOAD=")
set(folder "${PROJECT_BINARY_DIR}/tests/plugins/emulated")
set(emulated32_settings ${sanitized} KEYRAIL_TEST_NO_DRIVER=1 "KEYRAIL_PLUGIN_PATH=${folder}"
                        "KEYRAIL_TEST_PLUGINS=${folder}")
set(cuda_settings CUDA_VISIBLE_DEVICES=-1)
set(rocm_settings HIP_VISIBLE_DEVICES=-1)

foreach(device cuda rocm emulated32)
  if(TARGET keyrail_${device})
    add_test(NAME no_driver_${device}
             COMMAND "${KEYRAIL_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}")
    set(settings ${${device}_settings} KEYRAIL_TEST_DEVICE=${device}
                 "KEYRAIL_TEST_BUILD=${PROJECT_BINARY_DIR}")
    set_tests_properties(no_driver_${device} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 600)
  endif()
endforeach()
