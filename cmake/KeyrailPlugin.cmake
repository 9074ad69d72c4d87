# keyrail_add_plugin(NAME SOURCES file... [DIRECTORY folder | DESTINATION folder])
#
# Builds libkeyrail_NAME.so, as the target keyrail_NAME, with kr_plugin_entry as its only symbol.
# Checks NAME.keyrail.json from the current source folder, and puts it beside the library: in the
# current build folder, or in KEYRAIL_PLUGIN_DIRECTORY if that is set. Both are installed in
# DESTINATION, by default lib/keyrail.
#
# With a DIRECTORY they are built there instead, and not installed.
function(keyrail_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DIRECTORY;DESTINATION" "SOURCES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: keyrail_add_plugin(NAME SOURCES file... "
                        "[DIRECTORY folder | DESTINATION folder])")
  endif()
  set(manifest "${CMAKE_CURRENT_SOURCE_DIR}/${name}.keyrail.json")
  if(NOT EXISTS "${manifest}")
    message(FATAL_ERROR "The plugin ${name} needs a manifest: ${manifest}")
  endif()

  set(target keyrail_${name})
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin-exports.map")
  if(arg_DIRECTORY)
    set(directory "${arg_DIRECTORY}")
  elseif(KEYRAIL_PLUGIN_DIRECTORY)
    set(directory "${KEYRAIL_PLUGIN_DIRECTORY}")
  else()
    set(directory "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  # The checker is a program for the machine that Keyrail runs on.
  set(check "")
  if(NOT CMAKE_CROSSCOMPILING)
    set(check COMMAND Keyrail::check_manifest "${manifest}" "$<TARGET_FILE_NAME:${target}>")
  endif()
  set(placed "${directory}/${name}.keyrail.json")
  if(placed STREQUAL manifest)
    message(FATAL_ERROR "Build the plugin ${name} in a folder of its own: cmake -B build")
  endif()
  add_custom_command(OUTPUT "${placed}" DEPENDS "${manifest}" VERBATIM
                     COMMENT "Checking ${name}.keyrail.json"
                     ${check} COMMAND "${CMAKE_COMMAND}" -E copy "${manifest}" "${placed}")

  add_library(${target} MODULE ${arg_SOURCES} "${placed}")
  if(CMAKE_CXX_COMPILER_LOADED)
    target_link_libraries(${target} PRIVATE Keyrail::cpp)
  else()
    target_link_libraries(${target} PRIVATE Keyrail::abi)
  endif()
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}"
                      LINKER:--no-undefined,--gc-sections,--as-needed)
  # The generator expression keeps a folder for each configuration from being added. The run path is
  # the installed one, since the other has empty entries, which mean the working directory.
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "$<1:${directory}>"
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)

  if(arg_DIRECTORY)
    return()
  endif()
  if(NOT arg_DESTINATION)
    set(arg_DESTINATION lib/keyrail)
  endif()
  install(TARGETS ${target} DESTINATION "${arg_DESTINATION}")
  install(FILES "${placed}" DESTINATION "${arg_DESTINATION}")
  if(TARGET keyrail_core AND TARGET plugins)
    add_dependencies(plugins ${target})
  endif()
endfunction()
