#include <keyrail/mode.hpp>

#include <keyrail/closure.hpp>

#include <vector>

namespace keyrail {
namespace {

kr_status handle(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return guarded([&] {
    Call call(raw, args, slots);
    detail::deliver(call, static_cast<Mode*>(state)->handle(call));
    return call.status();
  });
}

}  // namespace

kr_mode_instance detail::instance_of(std::unique_ptr<Mode> mode) {
  auto instance = sized<kr_mode_instance>();
  instance.flags = (mode->thread_safe() ? KR_MODE_THREAD_SAFE : 0) |
                   (mode->allows_in_place() ? KR_MODE_ALLOWS_IN_PLACE : 0);
  instance.level = static_cast<kr_level>(mode->level());
  instance.leave = [](void* state) { return guarded([&] { static_cast<Mode*>(state)->leave(); }); };
  instance.destroy = [](void* state) { delete static_cast<Mode*>(state); };
  instance.handler = {handle, mode.release()};
  return instance;
}

ModeGuard::ModeGuard(const std::string& spec, const ModeOptions& options) {
  std::vector<kr_option> raw_options;
  for (const auto& [name, value] : options) {
    raw_options.push_back({name.c_str(), value.c_str()});
  }
  kr_mode* mode = nullptr;
  check(api().mode_create(spec.c_str(), raw_options.data(), raw_options.size(), &mode));
  enter(mode);
}

ModeGuard::ModeGuard(const std::string& name, std::unique_ptr<Mode> mode) {
  const kr_mode_instance instance = detail::instance_of(std::move(mode));
  kr_mode* wrapped = nullptr;
  check(api().mode_wrap(name.c_str(), &instance, &wrapped));
  enter(wrapped);
}

ModeGuard::ModeGuard(kr_mode* mode) {
  api().mode_retain(mode);
  enter(mode);
}

ModeGuard::~ModeGuard() {
  if (entered_ && api().mode_pop(raw()) == KR_FAILED) {
    api().warn(api().last_error()->message);
  }
}

void ModeGuard::enter(kr_mode* owned) {
  mode_.reset(owned);
  check(api().mode_push(owned));
  entered_ = true;
}

void ModeGuard::leave() {
  const auto entries = [] {
    return api().mode_stack(KR_LEVEL_FUNCTION, nullptr, 0) +
           api().mode_stack(KR_LEVEL_DISPATCH, nullptr, 0);
  };
  if (entered_) {
    // A refused pop changes nothing, but one whose `leave` failed has still happened.
    const size_t before = entries();
    const kr_status status = api().mode_pop(raw());
    entered_ = entries() == before;
    check(status);
  }
}

}  // namespace keyrail
