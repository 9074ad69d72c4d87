# Two builds of one plugin, with no manifest: the tests install them.
foreach(build 1 2)
  add_library(swappable_${build} MODULE swappable.c)
  target_compile_definitions(swappable_${build} PRIVATE BUILD=${build})
  target_link_libraries(swappable_${build} PRIVATE Keyrail::abi)
  set_target_properties(swappable_${build} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/swappable")
endforeach()
