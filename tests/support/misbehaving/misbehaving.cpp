// A plugin that goes wrong in the way that its file is named for, such as crashes.so. It provides a
// device of that name too.
#include <keyrail/keyrail.h>

#include <dlfcn.h>
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "../crash.hpp"

namespace {

std::string own_name() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&own_name), &self);
  const std::string path = self.dli_fname;
  const size_t start = path.rfind('/') + 1;
  return path.substr(start, path.rfind('.') - start);
}

const std::string name = own_name();

[[maybe_unused]] const bool is_loaded = name != "crashes_loading" || (crash(), false);

kr_status add_device(const kr_api* api, kr_plugin* plugin, const char* device) {
  kr_backend backend{};
  backend.struct_size = sizeof(backend);
  backend.flags = KR_BACKEND_NO_DATA;
  backend.name = device;
  backend.device_count = 1;
  backend.allocate = [](void*, uint32_t, kr_stream, uint64_t, void**) { return kr_status{KR_OK}; };
  backend.free = [](void*, uint32_t, kr_stream, void*, uint64_t) {};
  backend.copy = [](void*, uint32_t, const kr_copy*) { return kr_status{KR_OK}; };
  if (name == "crashes_describing") {
    backend.describe = [](void*, uint32_t, kr_device_info*) -> kr_status { crash(); };
  }
  kr_device first{};
  return api->add_backend(plugin, &backend, &first);
}

void add_crashing_kernel(const kr_api* api, kr_plugin* plugin, const char* device) {
  kr_kernel_def kernel{};
  kernel.struct_size = sizeof(kernel);
  kernel.schema = "aten::neg(Tensor self) -> Tensor";
  kernel.device = device;
  kernel.run.function = [](void*, const kr_call*, const kr_value*, kr_value*) -> kr_status {
    crash();
  };
  api->add_kernel(plugin, &kernel);
}

kr_status start(const kr_api* api, kr_plugin* plugin) {
  if (name == "fails") {
    return api->fail(KR_ERROR_DEVICE, "no card was found\x1b[2J");
  }
  if (name == "throws") {
    throw std::runtime_error("the firmware is too old");
  }
  if (name == "crashes") {
    std::fputs("opening the card\n", stderr);
    crash();
  }
  if (name == "exits") {
    std::exit(0);
  }
  while (name == "hangs") {
    pause();
  }
  // As if its host's patience had run out.
  if (name == "slow" && alarm(0) > 0) {
    std::raise(SIGALRM);
  }
  if (name == "mismatched") {
    return add_device(api, plugin, "unlisted");
  }
  const kr_status status = add_device(api, plugin, name.c_str());
  if (name == "halfway") {
    add_crashing_kernel(api, plugin, "cpu");
    return api->fail(KR_ERROR_DEVICE, "the second card did not answer");
  }
  if (name == "crashes_running") {
    add_crashing_kernel(api, plugin, name.c_str());
  }
  return status;
}

}  // namespace

KR_PLUGIN_ENTRY(start);
