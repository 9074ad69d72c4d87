# What find_package(Keyrail) and pkg-config read. No installed file names the prefix, so it can be
# moved. The build folder serves as a prefix for find_package too.
include(CMakePackageConfigHelpers)

set(destination lib/cmake/Keyrail)
set(folder "${PROJECT_BINARY_DIR}/${destination}")

write_basic_package_version_file("${folder}/KeyrailConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
set(scripts KeyrailConfig.cmake ../KeyrailPlugin.cmake ../plugin-exports.map)
foreach(script IN LISTS scripts)
  configure_file(${script} "${folder}" COPYONLY)
endforeach()
install(FILES ${scripts} "${folder}/KeyrailConfigVersion.cmake" DESTINATION ${destination})

export(EXPORT KeyrailTargets NAMESPACE Keyrail:: FILE "${folder}/KeyrailTargets.cmake")
install(EXPORT KeyrailTargets NAMESPACE Keyrail:: DESTINATION ${destination})

foreach(module keyrail keyrail-plugin)
  configure_file(${module}.pc.in ${module}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${module}.pc" DESTINATION lib/pkgconfig)
endforeach()

install(FILES "${PROJECT_SOURCE_DIR}/plugin-manifest.schema.json" DESTINATION share/keyrail)
