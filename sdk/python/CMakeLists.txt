# The Python package. The target keyrail_python leaves it in python/ of the build folder, where it
# uses the libraries and plugins of that build. A wheel holds its own, in the package's lib/.
set(KEYRAIL_PYTHON "" CACHE FILEPATH "The interpreter to build the Python package for")
if(KEYRAIL_PYTHON)
  set(Python_EXECUTABLE "${KEYRAIL_PYTHON}")
elseif(NOT SKBUILD)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS "${nanobind_hint}")

set(package "${PROJECT_BINARY_DIR}/python/keyrail")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(keyrail_extension NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN keyrail ${sources})
target_link_libraries(keyrail_extension PRIVATE Keyrail::model)
# With an RPATH in place of a RUNPATH, the interpreter's own search path applies too. In a conda
# environment that has a newer C++ runtime, which other packages need and only one can be loaded.
target_link_options(keyrail_extension PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)
set_target_properties(keyrail_extension PROPERTIES OUTPUT_NAME _C LIBRARY_OUTPUT_DIRECTORY "${package}"
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lib")

file(MAKE_DIRECTORY "${package}")
foreach(folder bin lib)
  file(CREATE_LINK "../../${folder}" "${package}/${folder}" SYMBOLIC)
endforeach()
# The links to modules that have since moved or gone.
file(GLOB_RECURSE links "${package}/*.py")
foreach(link IN LISTS links)
  if(NOT EXISTS "${link}")
    file(REMOVE "${link}")
  endif()
endforeach()
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/keyrail"
     keyrail/*.py keyrail/*.pyi keyrail/py.typed)
foreach(module IN LISTS modules)
  get_filename_component(folder "${package}/${module}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/keyrail/${module}" "${package}/${module}" SYMBOLIC)
endforeach()

# With the wheel's entry point, torch.compile finds this build too.
if(NOT SKBUILD)
  file(STRINGS "${PROJECT_SOURCE_DIR}/pyproject.toml" entry REGEX "^entry-points\\.")
  string(REGEX REPLACE "^entry-points\\.(.+)\\.(.+) = \"(.+)\"$" "[\\1]\n\\2 = \\3\n" entry "${entry}")
  set(metadata "${package}-${PROJECT_VERSION}.dist-info")
  file(WRITE "${metadata}/entry_points.txt" "${entry}")
  file(WRITE "${metadata}/METADATA"
       "Metadata-Version: 2.1\nName: keyrail\nVersion: ${PROJECT_VERSION}\n")
endif()

set(stubs __init__.pyi _methods.pyi fft.pyi linalg.pyi special.pyi)
list(TRANSFORM stubs PREPEND "${package}/")
list(TRANSFORM modules PREPEND keyrail/)
add_custom_command(
  OUTPUT ${stubs} DEPENDS write_stubs.py ${modules} keyrail_extension keyrail_aten
  COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py" "${package}"
  COMMENT "Writing the Python package's type stubs" VERBATIM)

add_custom_target(keyrail_python ALL DEPENDS ${stubs})
add_dependencies(keyrail_python keyrail_cpu)

# For wheels alone: in any other build, an installation leaves this folder out.
install(TARGETS keyrail_extension DESTINATION .)
install(FILES ${stubs} DESTINATION .)

set(nanobind_root "${nanobind_DIR}/..")
keyrail_install_licence(nanobind "${nanobind_root}/../nanobind-*.dist-info/licenses/LICENSE")
# nanobind's hash table has its licence only at the top of its headers.
set(header "${nanobind_root}/ext/robin_map/include/tsl/robin_map.h")
if(EXISTS "${header}")
  file(READ "${header}" text)
  string(REGEX REPLACE "#ifndef.*" "" text "${text}")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/robin_map.txt" "${text}")
endif()
keyrail_install_licence(robin_map "${CMAKE_CURRENT_BINARY_DIR}/robin_map.txt")
