# The toolchain of the `sanitize` presets: Clang, with the sanitizers that KEYRAIL_SANITIZERS lists.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KEYRAIL_SANITIZERS)
find_program(CMAKE_C_COMPILER NAMES clang-22 clang REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)

# The run time is a shared library, so that plugins link with no undefined symbol, and so that it
# can be preloaded into Python.
if(KEYRAIL_SANITIZERS MATCHES "thread")
  set(runtime tsan)
else()
  set(runtime asan)
endif()
execute_process(COMMAND "${CMAKE_C_COMPILER}"
                        -print-file-name=libclang_rt.${runtime}-${CMAKE_HOST_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE KEYRAIL_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET KEYRAIL_SANITIZER_RUNTIME PARENT_PATH runtime_folder)

set(flags -O0 -gline-tables-only -fsanitize=${KEYRAIL_SANITIZERS} -fno-sanitize-recover=all
          -Xclang -fno-pch-timestamp)
list(JOIN flags " " CMAKE_C_FLAGS_INIT)
list(JOIN flags " " CMAKE_CXX_FLAGS_INIT)
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -shared-libsan -Wl,-rpath,${runtime_folder}")
endforeach()
