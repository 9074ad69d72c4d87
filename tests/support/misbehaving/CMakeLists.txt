# Libraries with no manifests: the tests write those. `needy` finds `driver` only where it is built.
add_library(misbehaving MODULE misbehaving.cpp)
add_library(driver SHARED driver.c)
add_library(needy MODULE needy.c)
target_link_libraries(misbehaving PRIVATE Keyrail::abi)
target_link_libraries(needy PRIVATE Keyrail::abi driver)
set_target_properties(misbehaving driver needy PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/misbehaving")
