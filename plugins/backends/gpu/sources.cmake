# What every GPU plugin is built from: the objects of keyrail_gpu_host, `gpu_device_sources` as they
# compile with its dialect.cuh, and what it picks from platform/.
set(gpu_folder "${CMAKE_CURRENT_LIST_DIR}")
file(GLOB gpu_without_libraries "${gpu_folder}/platform/no_*_library.cpp")
file(GLOB gpu_device_sources CONFIGURE_DEPENDS "${gpu_folder}/device/*.cu")

if(NOT TARGET keyrail_gpu_host)
  file(GLOB_RECURSE gpu_host_sources CONFIGURE_DEPENDS "${gpu_folder}/*.cpp")
  list(FILTER gpu_host_sources EXCLUDE REGEX "/platform/[a-z_]+\\.cpp$")
  add_library(keyrail_gpu_host OBJECT EXCLUDE_FROM_ALL ${gpu_host_sources})
  target_include_directories(keyrail_gpu_host PUBLIC "${gpu_folder}")
  target_link_libraries(keyrail_gpu_host PUBLIC Keyrail::cpp)
endif()

# keyrail_compile_gpu_kernels(OBJECTS COMPILER flag...) sets OBJECTS to the files to link. The
# compiler is called directly: CMake 3.25 knows neither Debian's HIP nor C++20 for CUDA.
function(keyrail_compile_gpu_kernels result)
  set(objects)
  foreach(source IN LISTS gpu_device_sources)
    get_filename_component(name "${source}" NAME)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
    add_custom_command(
      OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d" VERBATIM
      COMMAND ${ARGN} -std=c++20 -O2 "-I${CMAKE_CURRENT_SOURCE_DIR}" "-I${gpu_folder}"
              "-I${PROJECT_SOURCE_DIR}/core/include" "-I${PROJECT_SOURCE_DIR}/sdk/cpp/include"
              -MD -MF "${object}.d" -c "${source}" -o "${object}")
    list(APPEND objects "${object}")
  endforeach()
  set(${result} "${objects}" PARENT_SCOPE)
endfunction()
