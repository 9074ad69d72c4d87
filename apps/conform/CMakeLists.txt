# The program behind `keyrail conform`. It is apart from the command, so that `make demo` need not
# wait for it.
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(shared child_process.cpp console.cpp progress.cpp table.cpp)
list(TRANSFORM shared PREPEND ../keyrail/)
add_executable(keyrail_conform ${sources} ${shared})
set_target_properties(keyrail_conform PROPERTIES OUTPUT_NAME keyrail-conform)
target_include_directories(keyrail_conform PRIVATE . ../keyrail)
target_link_libraries(keyrail_conform PRIVATE Keyrail::cpp Keyrail::core Threads::Threads)
keyrail_reuse_sdk_headers(keyrail_conform)
keyrail_install(keyrail_conform bin)
