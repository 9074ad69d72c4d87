#include <keyrail/mode.hpp>

#include <keyrail/mode_stack.hpp>

namespace keyrail {

kr_mode_instance OwnedMode::release() {
  auto instance = sized<kr_mode_instance>();
  instance.flags = (mode_->thread_safe() ? KR_MODE_THREAD_SAFE : 0) |
                   (mode_->allows_in_place() ? KR_MODE_ALLOWS_IN_PLACE : 0);
  instance.level = static_cast<kr_level>(mode_->level());
  instance.leave = [](void* state) { return guarded([&] { static_cast<Mode*>(state)->leave(); }); };
  instance.destroy = [](void* state) { delete static_cast<Mode*>(state); };
  instance.handler = {handler_, mode_.release()};
  return instance;
}

ModeGuard::ModeGuard(const std::string& spec, const ModeOptions& options) {
  enter(ModeRef(spec, options).release());
}

ModeGuard::ModeGuard(const std::string& name, OwnedMode mode) {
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
