# keyrail_install_licence(NAME pattern...)
#
# Installs the licence of NAME, whose code is compiled in, with the current component. It is the
# first file on this machine that a pattern matches, unless KEYRAIL_LICENCE_<NAME> gives one. A build
# can do without it, but `make packages` cannot.
function(keyrail_install_licence name)
  set(found ${KEYRAIL_LICENCE_${name}})
  foreach(pattern IN LISTS ARGN)
    file(GLOB matches "${pattern}")
    list(APPEND found ${matches})
  endforeach()
  if(NOT found)
    set_property(GLOBAL APPEND PROPERTY KEYRAIL_MISSING_LICENCES ${name})
    return()
  endif()
  list(GET found 0 licence)
  file(REAL_PATH "${licence}" licence)
  set(destination share/doc/${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME}/third-party)
  install(FILES "${licence}" DESTINATION ${destination} RENAME ${name}.txt)

  # Debian's notices refer to the well-known texts, which another system may lack.
  file(READ "${licence}" text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" cited "${text}")
  foreach(path IN LISTS cited)
    install(FILES "${path}" DESTINATION ${destination} OPTIONAL)
  endforeach()
endfunction()
