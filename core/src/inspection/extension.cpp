// The table of <keyrail/inspect.h>. Each entry checks its pointers and lets no exception out.
#include "inspection/extension.hpp"

#include "entry_points.hpp"
#include "inspection/kernels.hpp"

namespace keyrail::core {

constinit const kr_inspect_api inspect_extension = [] {
  kr_inspect_api api{};
  api.struct_size = sizeof(kr_inspect_api);
  api.list_kernels = [](kr_device device, kr_kernel_visitor visit, void* user) {
    return shielded([&] {
      required(visit, "the visitor");
      for (const kr_kernel_info& kernel : kernels_of(device)) {
        visit(user, &kernel);
      }
    });
  };
  return api;
}();

}  // namespace keyrail::core
