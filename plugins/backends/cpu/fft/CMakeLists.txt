# KissFFT's C++ template is a header, so there is no library to load.
find_path(KISSFFT_INCLUDE_DIR kissfft.hh PATH_SUFFIXES kissfft REQUIRED)
target_include_directories(keyrail_cpu SYSTEM PRIVATE "${KISSFFT_INCLUDE_DIR}")
# Otherwise each complex product tests for NaN.
set_source_files_properties(plan.cpp TARGET_DIRECTORY keyrail_cpu
                            PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>
                            SKIP_PRECOMPILE_HEADERS ON)
