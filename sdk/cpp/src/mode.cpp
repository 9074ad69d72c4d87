#include <keyrail/mode.hpp>

#include <keyrail/closure.hpp>
#include <keyrail/mode_stack.hpp>

namespace keyrail {
namespace {

[[gnu::flatten]] kr_status handle(void* state, const kr_call* raw, const kr_value* args,
                                  kr_value* slots) {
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
  enter(ModeRef(spec, options).release());
}

ModeGuard::ModeGuard(const std::string& name, std::unique_ptr<Mode> mode) {
  enter(ModeRef(name, std::move(mode)).release());
}

ModeGuard::ModeGuard(kr_mode* mode) { enter(ModeRef::share(mode).release()); }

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
  const auto entries = [&] { return api().mode_stack(modes_api().level(raw()), nullptr, 0); };
  if (entered_) {
    // A refused pop changes nothing, but one whose `leave` failed has still happened.
    const size_t before = entries();
    const kr_status status = api().mode_pop(raw());
    entered_ = entries() == before;
    check(status);
  }
}

}  // namespace keyrail
