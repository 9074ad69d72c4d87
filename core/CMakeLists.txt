# The header alone: all that a plugin needs.
add_library(keyrail_abi INTERFACE)
target_compile_features(keyrail_abi INTERFACE c_std_11)
keyrail_install(keyrail_abi lib AS abi HEADERS include)

find_path(BOOST_DLL_INCLUDE_DIR boost/dll/shared_library.hpp REQUIRED)
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

set(schema "${PROJECT_SOURCE_DIR}/plugin-manifest.schema.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${schema}")
file(READ "${schema}" manifest_schema)
configure_file(src/loader/manifest_schema.hpp.in manifest_schema.hpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(keyrail_core SHARED ${sources})
set_target_properties(keyrail_core PROPERTIES OUTPUT_NAME keyrail SOVERSION 1)
target_include_directories(keyrail_core PRIVATE src "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(keyrail_core SYSTEM PRIVATE
                           "${BOOST_DLL_INCLUDE_DIR}" "${VALIJSON_INCLUDE_DIR}")
target_compile_definitions(keyrail_core PRIVATE
  BOOST_DLL_USE_STD_FS VALIJSON_USE_EXCEPTIONS=1 KEYRAIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(keyrail_core PUBLIC Keyrail::abi
                      PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
keyrail_precompile(keyrail_core <atomic> <filesystem>)
# Never unloaded: threads keep their blocks in it, and tensors may outlive a host that is a plugin.
target_link_options(keyrail_core PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete)

# The loader and the inspection run seldom, so they are built for size.
file(GLOB cold_sources src/loader/*.cpp src/inspection/*.cpp)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>
                            SKIP_PRECOMPILE_HEADERS ON)

keyrail_install(keyrail_core lib AS core)
