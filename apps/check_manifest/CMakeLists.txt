# What keyrail_add_plugin() runs. It needs only the core, so that no plugin waits for the command.
add_executable(keyrail_check_manifest check_manifest.c)
target_link_libraries(keyrail_check_manifest PRIVATE Keyrail::core)
target_compile_definitions(keyrail_check_manifest PRIVATE _XOPEN_SOURCE=700)
set_target_properties(keyrail_check_manifest PROPERTIES OUTPUT_NAME keyrail-check-manifest
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
keyrail_install(keyrail_check_manifest libexec AS check_manifest)
