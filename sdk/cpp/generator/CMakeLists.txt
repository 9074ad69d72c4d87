# Keyrail::aten: <keyrail/aten.hpp>, with a function for each operator that the aten plugin declares.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB scripts CONFIGURE_DEPENDS *.py)
file(GLOB_RECURSE declarations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/plugins/ops/aten/*.cpp")
set(folder "${CMAKE_CURRENT_BINARY_DIR}")
add_custom_command(
  OUTPUT "${folder}/include/keyrail/aten.hpp" "${folder}/aten.cpp" "${folder}/aten_families.cpp"
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate_aten.py" "${folder}"
          ${declarations}
  DEPENDS ${scripts} ${declarations}
  COMMENT "Generating keyrail/aten.hpp" VERBATIM)

add_library(keyrail_aten_functions STATIC "${folder}/aten.cpp" "${folder}/include/keyrail/aten.hpp")
target_include_directories(keyrail_aten_functions PRIVATE "${folder}/include")
target_link_libraries(keyrail_aten_functions PUBLIC Keyrail::cpp)
keyrail_install(keyrail_aten_functions lib AS aten HEADERS "${folder}/include")

# For the plugin alone: the function that calls each of its families.
add_library(keyrail_aten_families OBJECT "${folder}/aten_families.cpp")
add_dependencies(keyrail_aten_families keyrail_aten_functions)
