# The archives and .deb files, one of each for every component. The component `keyrail` is the main
# package. A plugin gets one of its own by naming the component keyrail-PLUGIN in its folder.

# Boost is compiled in too, but its licence asks for no notice in object code.
keyrail_install_licence(CLI11 /usr/share/doc/libcli11-dev/copyright)
keyrail_install_licence(highway /usr/share/doc/libhwy-dev/copyright)
keyrail_install_licence(kissfft /usr/share/doc/libkissfft-dev/copyright)
keyrail_install_licence(minizip /usr/share/doc/libminizip-dev/copyright)
keyrail_install_licence(nlohmann_json /usr/share/doc/nlohmann-json3-dev/copyright)
keyrail_install_licence(valijson /usr/share/doc/libvalijson-dev/copyright)

if(SKBUILD OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
get_property(missing_licences GLOBAL PROPERTY KEYRAIL_MISSING_LICENCES)
configure_file(contents.json.in contents.json @ONLY)

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/for_each_generator.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# All archives unpack into one folder, with the name of the main one.
string(TOLOWER "${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" release)
set(CPACK_PACKAGE_FILE_NAME keyrail-${release})
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)

set(CPACK_PACKAGE_CONTACT Keyrail CACHE STRING "The Maintainer field of the .deb files")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_KEYRAIL_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_SOURCE_DIR}/triggers")

foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  string(TOUPPER ${component} key)
  set(CPACK_ARCHIVE_${key}_FILE_NAME ${component}-${release})
  set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${component})
  if(component MATCHES "^keyrail-(.+)")
    set(CPACK_DEBIAN_${key}_DESCRIPTION "The ${CMAKE_MATCH_1} plugin.")
    set(CPACK_DEBIAN_${key}_PACKAGE_DEPENDS "keyrail (>= ${PROJECT_VERSION})")
  else()
    set(CPACK_DEBIAN_${key}_DESCRIPTION
        "The command, the libraries, the SDK, and every plugin but those for GPUs.")
  endif()
endforeach()

include(CPack)
