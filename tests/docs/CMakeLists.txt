# The guides' examples. Each NAME_test.cpp is the suite test_guide_NAME, and check_quotes.py holds
# the pages to them.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME guide_quotes
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_quotes.py")
add_test(NAME guide_links
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_links.py")
add_test(NAME manifest_reference
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_manifest_keys.py")

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
foreach(source IN LISTS sources)
  string(REPLACE _test.cpp "" name ${source})
  keyrail_add_test(guide_${name} ${source})
  add_dependencies(test_guide_${name} keyrail_aten keyrail_cpu)
endforeach()

# A folder holds a guide's plugin, or says what else a suite needs.
keyrail_add_folders(*)
