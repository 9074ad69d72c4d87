# Writes the headers in `from` to `to` as a far later minor version might have them: every sized
# struct and table is longer, and there are more dtypes and kinds of value.
function(write_later_headers from to)
  file(GLOB_RECURSE headers RELATIVE "${from}" "${from}/*.h")
  foreach(header IN LISTS headers)
    file(READ "${from}/${header}" text)
    string(REGEX REPLACE "({\n  uint32_t struct_size;[^}]*)}" "\\1  uint64_t later[2];\n}" text
           "${text}")
    string(REPLACE "KR_ABI_MINOR 0" "KR_ABI_MINOR 99\n#define KR_LATER" text "${text}")
    string(REPLACE "KR_ALL_DTYPES (" "KR_ALL_DTYPES (KR_DTYPE_BIT(63) | " text "${text}")
    string(REPLACE "KR_ALL_KINDS " "KR_ALL_KINDS KR_KIND_BIT(63) + " text "${text}")
    file(CONFIGURE OUTPUT "${to}/${header}" CONTENT "${text}" @ONLY)
  endforeach()
endfunction()

# The same for a manifest: unknown keys at every depth.
function(write_later_manifest from to)
  file(READ "${from}" text)
  foreach(place "" provides "options;tally;level")
    string(JSON text SET "${text}" ${place} later "{\"things\": [1, null]}")
  endforeach()
  file(CONFIGURE OUTPUT "${to}" CONTENT "${text}" @ONLY)
endfunction()
