# libkeyrail_model: file readers, the graph and its executor, behind a C API.
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
# Many systems have zlib but not minizip, so the library carries it where it can.
find_library(KEYRAIL_MINIZIP_ARCHIVE libminizip.a HINTS ${minizip_LIBRARY_DIRS})
if(KEYRAIL_MINIZIP_ARCHIVE)
  set_target_properties(PkgConfig::minizip PROPERTIES
                        INTERFACE_LINK_LIBRARIES "${KEYRAIL_MINIZIP_ARCHIVE};ZLIB::ZLIB")
endif()

# The objects are a target of their own, so that tests can reach what the library hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(keyrail_model_objects OBJECT ${sources})
target_include_directories(keyrail_model_objects PUBLIC include src)
target_link_libraries(keyrail_model_objects PUBLIC Keyrail::host nlohmann_json::nlohmann_json
                                                   PkgConfig::minizip ZLIB::ZLIB keyrail_saving)
if(NOT KEYRAIL_SANITIZERS)
  keyrail_reuse_sdk_headers(keyrail_model_objects)
endif()

add_library(keyrail_model SHARED)
set_target_properties(keyrail_model PROPERTIES SOVERSION 1
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(keyrail_model PUBLIC Keyrail::host PRIVATE keyrail_model_objects)
# Never unloaded: weights and results that outlive their model are freed by code in it.
target_link_options(keyrail_model PRIVATE LINKER:-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

add_dependencies(demo_parts keyrail_model)
keyrail_install(keyrail_model lib AS model HEADERS include)
