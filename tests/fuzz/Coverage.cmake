# Lets libFuzzer follow the parsers, and all that is done with a model. The rest of the tree is
# built as for the preset `sanitize`.
set(edges -fsanitize-coverage=inline-8bit-counters,pc-table
          "-fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unfollowed.txt")
target_compile_options(keyrail_model_objects PRIVATE ${edges})
# The standard library then checks indices, which may be wrong and yet within an allocation.
target_compile_definitions(keyrail_cpp PUBLIC _GLIBCXX_ASSERTIONS)

# These sources meet each byte of an input, so they are optimised. Their comparisons show libFuzzer
# the words and numbers that they expect.
function(keyrail_follow_closely target folder)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/${folder}/")
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
               -O1 -D_GLIBCXX_ASSERTIONS ${edges} -fsanitize-coverage=trace-cmp)
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

keyrail_follow_closely(keyrail_core core/src dispatch/mode_spec.cpp loader/located_json.cpp
                       loader/manifest.cpp registry/schema.cpp)
keyrail_follow_closely(keyrail_model_objects sdk/model/src files/npy.cpp files/pickle.cpp
                       files/pickle_globals.cpp files/safetensors.cpp files/zip_directory.cpp
                       pt2/json.cpp script/syntax/lexer.cpp)
keyrail_follow_closely(fuzz_targets apps/keyrail literal.cpp saved_call.cpp)
keyrail_follow_closely(fuzz_targets tests/fuzz targets/calls.cpp)
