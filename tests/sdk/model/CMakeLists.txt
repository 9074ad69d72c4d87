keyrail_add_folders(*)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)

# Through the public API.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
keyrail_add_test(model ${sources})
target_link_libraries(test_model PRIVATE Keyrail::model PkgConfig::minizip ZLIB::ZLIB
                                         Threads::Threads)
target_compile_definitions(test_model PRIVATE
                           DEFERRED_FOLDER="${PROJECT_BINARY_DIR}/tests/plugins/deferred"
                           GREEDY_FOLDER="$<TARGET_FILE_DIR:keyrail_greedy>"
                           TILES_FOLDER="$<TARGET_FILE_DIR:keyrail_tiles>")
add_dependencies(test_model keyrail_aten keyrail_cpu keyrail_compare keyrail_names keyrail_deferred
                 keyrail_greedy keyrail_tiles)
