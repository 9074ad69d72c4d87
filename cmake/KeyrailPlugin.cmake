# keyrail_add_plugin(NAME SOURCES file... [DIRECTORY folder])
#
# Builds libkeyrail_NAME.so, as the target keyrail_NAME, and puts NAME.keyrail.json from the current
# source folder beside it. With a DIRECTORY it goes there, and is neither installed nor found by
# default.
function(keyrail_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DIRECTORY" "SOURCES")
  set(target keyrail_${name})
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin-exports.map")
  set(directory "${KEYRAIL_PLUGIN_DIRECTORY}")
  if(arg_DIRECTORY)
    set(directory "${arg_DIRECTORY}")
  endif()

  set(manifest "${CMAKE_CURRENT_SOURCE_DIR}/${name}.keyrail.json")
  set(placed "${directory}/${name}.keyrail.json")
  add_custom_command(OUTPUT "${placed}" DEPENDS "${manifest}" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -E copy "${manifest}" "${placed}")

  add_library(${target} MODULE ${arg_SOURCES} "${placed}")
  target_link_libraries(${target} PRIVATE Keyrail::cpp)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${directory}")

  if(NOT arg_DIRECTORY)
    add_dependencies(plugins ${target})
    keyrail_install(${target} lib/keyrail)
    install(FILES "${manifest}" DESTINATION lib/keyrail)
  endif()
endfunction()
