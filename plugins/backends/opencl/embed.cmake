# Writes FILES to OUTPUT as C++ pairs of a name and a text.
set(pairs "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" text)
  string(APPEND pairs "{\"${name}\", R\"embedded(#line 1 \"${name}\"\n${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${pairs}")
