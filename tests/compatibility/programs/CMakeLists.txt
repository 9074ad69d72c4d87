# A plugin and a host that see no header of today's: once as ABI 1.0 had them, and once as a later
# version might. Each host runs with each plugin, on today's libraries.
include(later_headers.cmake)

set(headers_frozen "${CMAKE_CURRENT_SOURCE_DIR}/../1.0/include")
set(headers_later "${CMAKE_CURRENT_BINARY_DIR}/later/include")
write_later_headers("${headers_frozen}" "${headers_later}")
configure_file(vendor.keyrail.json frozen/vendor.keyrail.json COPYONLY)
write_later_manifest(vendor.keyrail.json "${CMAKE_CURRENT_BINARY_DIR}/later/vendor.keyrail.json")

foreach(age frozen later)
  add_library(${age}_plugin MODULE plugin.c)
  add_executable(${age}_host host.c)
  target_link_libraries(${age}_host PRIVATE m
                        "$<TARGET_LINKER_FILE:keyrail_core>" "$<TARGET_LINKER_FILE:keyrail_model>")
  add_dependencies(${age}_host keyrail_model keyrail_aten keyrail_cpu keyrail_meta keyrail_fused
                   keyrail_compiled frozen_plugin later_plugin)
  set_target_properties(${age}_plugin PROPERTIES OUTPUT_NAME keyrail_vendor
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${age}")
  set_target_properties(${age}_host PROPERTIES BUILD_RPATH "${PROJECT_BINARY_DIR}/lib"
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  foreach(target ${age}_plugin ${age}_host)
    target_include_directories(${target} PRIVATE "${headers_${age}}")
    target_compile_options(${target} PRIVATE -pedantic-errors -Wno-missing-field-initializers)
  endforeach()

  set(model "${PROJECT_SOURCE_DIR}/tests/fixtures/pt2/mlp")
  foreach(plugin frozen later)
    add_test(NAME ${age}_host_${plugin}_plugin
             COMMAND ${age}_host "${CMAKE_CURRENT_BINARY_DIR}/${plugin}" "${model}.pt2"
                     "${model}.0.out.safetensors" "${model}.0.in.safetensors")
  endforeach()
endforeach()
