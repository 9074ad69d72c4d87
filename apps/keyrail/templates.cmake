# Writes template_files.inc: each file under sdk/templates, as an initialiser {folder, name, text}.
set(root "${PROJECT_SOURCE_DIR}/sdk/templates")
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/*")

set(template_files "")
foreach(template IN LISTS templates)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${template}")
  cmake_path(GET template PARENT_PATH folder)
  cmake_path(GET template FILENAME name)
  file(READ "${root}/${template}" text)
  string(APPEND template_files "{\"${folder}\", \"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT template_files.inc CONTENT "@template_files@" @ONLY)
set_source_files_properties(commands/new.cpp PROPERTIES
                            INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
