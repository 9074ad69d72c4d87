# The program behind `keyrail conform`. It is apart from the command, so that `make demo` need not
# wait for it.
find_package(Threads REQUIRED)

# The tests draw valid calls from these too.
file(GLOB_RECURSE case_sources CONFIGURE_DEPENDS cases/*.cpp)
add_library(keyrail_conform_cases OBJECT ${case_sources})
target_include_directories(keyrail_conform_cases PUBLIC . ../keyrail)
target_link_libraries(keyrail_conform_cases PRIVATE Keyrail::cpp Keyrail::core Threads::Threads)
keyrail_reuse_sdk_headers(keyrail_conform_cases)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${case_sources})
set(shared child_process.cpp console.cpp progress.cpp table.cpp)
list(TRANSFORM shared PREPEND ../keyrail/)
add_executable(keyrail_conform ${sources} ${shared})
set_target_properties(keyrail_conform PROPERTIES OUTPUT_NAME keyrail-conform)
target_link_libraries(keyrail_conform
  PRIVATE keyrail_conform_cases Keyrail::cpp Keyrail::core Threads::Threads)
keyrail_reuse_sdk_headers(keyrail_conform)
keyrail_install(keyrail_conform bin)
