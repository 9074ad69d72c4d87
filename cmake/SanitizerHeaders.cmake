# In an unoptimised build, reading headers takes most of the time. So more are precompiled there.
keyrail_precompile(keyrail_model_objects <keyrail/plugin.hpp> <graph/graph.hpp> <script/program.hpp>
                   <deque> <list> <unordered_map>)
keyrail_precompile(keyrail_core <dispatch/choice.hpp> <registry/plugin.hpp> <tensor/storage.hpp>)

foreach(name aten_functions blend check_numerics compare deferred faulty fragile fused greedy
             int8_weight logging meta names opencl probe profiler tv_tensors)
  if(TARGET keyrail_${name})
    keyrail_reuse_sdk_headers(keyrail_${name})
  endif()
endforeach()
if(TARGET keyrail_extension)
  keyrail_precompile(keyrail_extension <keyrail/keyrail.hpp> <nanobind/nanobind.h>)
endif()
