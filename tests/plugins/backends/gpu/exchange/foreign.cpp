// Lets a Python test queue work on a numbered stream, and wait for it, as another library would.
#include <keyrail/dlpack.h>
#include <keyrail/plugin.hpp>
#include <keyrail/scope.hpp>

namespace {

namespace kr = keyrail;

const kr_dlpack_backend& dlpack_of(kr::Device device) {
  const kr_backend& backend = device.backend();
  return *static_cast<const kr_dlpack_backend*>(
      backend.extension(backend.state, KR_DLPACK_EXTENSION));
}

// Makes it the stream of `scope`. It is never destroyed, as that would wait for it.
int64_t enter_new_stream(kr::Scope& scope, kr::Device device) {
  const kr_backend& backend = device.backend();
  kr_stream stream = nullptr;
  int64_t number = 0;
  kr::check(backend.stream_create(backend.state, device.index(), &stream));
  kr::check(dlpack_of(device).stream_number(backend.state, device.index(), stream, &number));
  scope.set_stream(device, stream);
  return number;
}

int64_t new_stream(kr::Device device) {
  kr::Scope scope;
  return enter_new_stream(scope, device);
}

kr::Results order(kr::Device device, int64_t first, int64_t then) {
  kr::check(dlpack_of(device).order(device.backend().state, device.index(), first, then));
  return kr::Results();
}

kr::Results copy(kr::Device device, int64_t stream, int64_t target, int64_t source,
                 int64_t nbytes) {
  const auto at = [&](int64_t address) {
    return kr::Storage::wrap(device, reinterpret_cast<void*>(address), nbytes, 0, nullptr);
  };
  kr::Scope scope;
  const int64_t helper = enter_new_stream(scope, device);
  order(device, stream, helper);
  at(target).copy_from(at(source), nbytes);
  return order(device, helper, stream);
}

kr::Results wait_for(kr::Device device, int64_t stream) {
  kr::Scope scope;
  order(device, stream, enter_new_stream(scope, device));
  device.synchronize();
  return kr::Results();
}

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  const auto add = [&](const char* schema, auto function) {
    plugin.add_operator(schema, {.decomposition = kr::closure(function)});
  };
  add("foreign::new_stream(Device device) -> int", new_stream);
  add("foreign::order(Device device, int first, int then) -> ()", order);
  add("foreign::copy(Device device, int stream, int target, int source, int nbytes) -> ()", copy);
  add("foreign::wait(Device device, int stream) -> ()", wait_for);
}
