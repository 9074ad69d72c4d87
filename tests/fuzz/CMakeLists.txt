# The parsers' fuzz targets. A suite replays them in every build, and the preset `fuzz` gives them
# to libFuzzer.
option(KEYRAIL_FUZZ "Build keyrail-fuzz, with Clang's libFuzzer" OFF)

find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# The core hides its parsers, so these programs take their own copies from its objects.
add_library(fuzzed_core STATIC "$<FILTER:$<TARGET_OBJECTS:keyrail_core>,EXCLUDE,/api\\.cpp>")
set_target_properties(fuzzed_core PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(fuzzed_core INTERFACE "${PROJECT_SOURCE_DIR}/core/src")
target_link_libraries(fuzzed_core INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
set(command "${PROJECT_SOURCE_DIR}/apps/keyrail")
add_library(fuzz_targets STATIC ${targets} exercise.cpp inputs.cpp target.cpp
            "${command}/literal.cpp" "${command}/saved_call.cpp" "${command}/start_watch.cpp"
            ../sdk/model/script/source_host.cpp)
target_include_directories(fuzz_targets PUBLIC . .. PRIVATE "${command}")
target_compile_definitions(fuzz_targets PRIVATE KEYRAIL_SOURCES="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PRIVATE -O0)
keyrail_precompile(fuzz_targets <keyrail/operator.hpp> <filesystem> <fstream>)
target_link_libraries(fuzz_targets PUBLIC keyrail_model_objects fuzzed_core ZLIB::ZLIB)
add_dependencies(fuzz_targets keyrail_aten keyrail_cpu keyrail_fused keyrail_meta keyrail_names)

keyrail_add_test(fuzz replay_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_targets)

if(KEYRAIL_FUZZ)
  include(Coverage.cmake)
  file(GLOB sources CONFIGURE_DEPENDS libfuzzer/*.cpp)
  add_executable(keyrail_fuzz ${sources})
  set_target_properties(keyrail_fuzz PROPERTIES OUTPUT_NAME keyrail-fuzz)
  # The mutator runs as often as the parsers, and is not under test.
  target_compile_options(keyrail_fuzz PRIVATE -O2 -fno-sanitize=all)
  target_link_libraries(keyrail_fuzz PRIVATE fuzz_targets)
  target_link_options(keyrail_fuzz PRIVATE -fsanitize=fuzzer)
endif()
