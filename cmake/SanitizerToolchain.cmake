# The toolchain of the `sanitize` presets: Clang, with the sanitizers that KEYRAIL_SANITIZERS lists.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KEYRAIL_SANITIZERS)
find_program(CMAKE_C_COMPILER NAMES clang-22 clang REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)

# The run time is a shared library, so that plugins link with no undefined symbol, and so that it
# can be preloaded into Python.
set(runtime_name asan)
if(KEYRAIL_SANITIZERS MATCHES "thread")
  set(runtime_name tsan)
endif()
execute_process(COMMAND "${CMAKE_C_COMPILER}"
                        -print-file-name=libclang_rt.${runtime_name}-${CMAKE_HOST_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET sanitizer_runtime PARENT_PATH runtime_folder)

# Building takes longer than running, so nothing is optimised. Clang finds a deprecated call in
# libstdc++ 12, and ccache needs precompiled headers without time stamps.
string(JOIN " " CMAKE_C_FLAGS_INIT -O0 -gline-tables-only -fsanitize=${KEYRAIL_SANITIZERS}
       -fno-sanitize-recover=all -Wno-deprecated-declarations -Xclang -fno-pch-timestamp)
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -shared-libsan -Wl,-rpath,${runtime_folder}")
endforeach()

if(NOT "$CACHE{KEYRAIL_PYTHON}" STREQUAL "")
  set(real_python "$CACHE{KEYRAIL_PYTHON}")
  set(KEYRAIL_PYTHON "${CMAKE_BINARY_DIR}/sanitized-python")
  configure_file("${CMAKE_CURRENT_LIST_DIR}/sanitized-python.in" "${KEYRAIL_PYTHON}" @ONLY)
endif()
