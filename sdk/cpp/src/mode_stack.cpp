#include <keyrail/mode_stack.hpp>

namespace keyrail {
namespace {

static_assert(sizeof(ModeRef) == sizeof(void*) && std::is_standard_layout_v<ModeRef>,
              "lists of modes are passed to the ABI in place");

kr_mode* const* raw_list(List<ModeRef> modes) {
  return reinterpret_cast<kr_mode* const*>(modes.data());
}

}  // namespace

const kr_modes_api& modes_api() {
  static const void* const table = api().extension(KR_MODES_EXTENSION);
  if (table == nullptr) {
    fail(ErrorKind::unavailable, "Keyrail ", api().version, " lacks the extension \"modes\"");
  }
  return *static_cast<const kr_modes_api*>(table);
}

ModeRef::ModeRef(const std::string& spec, const ModeOptions& options) {
  std::vector<kr_option> raw_options;
  for (const auto& [name, value] : options) {
    raw_options.push_back({name.c_str(), value.c_str()});
  }
  check(api().mode_create(spec.c_str(), raw_options.data(), raw_options.size(), &raw_));
}

ModeRef::ModeRef(const std::string& name, OwnedMode mode) {
  const kr_mode_instance instance = mode.release();
  check(api().mode_wrap(name.c_str(), &instance, &raw_));
}

ModeRef ModeRef::of_type(TensorType type, Level level) {
  ModeRef mode;
  check(modes_api().of_type(type.number(), static_cast<kr_level>(level), &mode.raw_));
  return mode;
}

ModeRef ModeRef::share(kr_mode* raw) {
  ModeRef mode;
  if (raw != nullptr) {
    api().mode_retain(raw);
    mode.raw_ = raw;
  }
  return mode;
}

std::vector<ModeRef> ModeRef::ancestors() const {
  // Another thread may push the mode between counting and listing.
  for (size_t count = 0;;) {
    std::vector<ModeRef> modes(count);
    count = modes_api().ancestors(raw_, reinterpret_cast<kr_mode**>(modes.data()), count);
    if (count <= modes.size()) {
      modes.resize(count);
      return modes;
    }
  }
}

ModeRef ModeRef::inner() const {
  ModeRef mode;
  modes_api().ancestors(raw_, &mode.raw_, 1);
  return mode;
}

ModeScope::~ModeScope() {
  if (try_to_leave() == KR_FAILED) {
    api().warn(api().last_error()->message);
  }
}

void ModeScope::leave() { check(try_to_leave()); }

kr_status ModeScope::try_to_leave() {
  if (raw_ == 0) {
    return KR_OK;
  }
  // A refusal changes nothing, but a scope in which a mode's `leave` failed has still ended.
  const bool was_open = modes_api().is_open(raw_) != 0;
  const kr_status status = modes_api().leave(raw_);
  if (was_open && modes_api().is_open(raw_) == 0) {
    raw_ = 0;
  }
  return status;
}

std::vector<ModeRef> mode_stack(Level level) {
  std::vector<kr_mode*> borrowed(api().mode_stack(static_cast<kr_level>(level), nullptr, 0));
  api().mode_stack(static_cast<kr_level>(level), borrowed.data(), borrowed.size());
  std::vector<ModeRef> modes;
  modes.reserve(borrowed.size());
  for (kr_mode* mode : borrowed) {
    modes.push_back(ModeRef::share(mode));
  }
  return modes;
}

ModeRef current_mode(Level level) {
  kr_mode* borrowed = nullptr;
  api().mode_stack(static_cast<kr_level>(level), &borrowed, 1);
  return ModeRef::share(borrowed);
}

ModeGuard push_mode(const ModeRef& mode) { return ModeGuard(mode.raw()); }

ModeScope enable_mode(const ModeRef& mode, const EnableOptions& options) {
  const uint32_t flags = options.ignore_preexisting ? KR_ENABLE_IGNORE_PREEXISTING : 0;
  kr_mode_scope scope = 0;
  check(modes_api().enable(mode.raw(), options.replace.raw(), flags, &scope));
  return ModeScope(scope);
}

ModeScope restore_mode(const ModeRef& mode) {
  kr_mode_scope scope = 0;
  check(modes_api().restore(mode.raw(), &scope));
  return ModeScope(scope);
}

ModeRef find_outermost_mode(List<ModeRef> modes) {
  kr_mode* borrowed = nullptr;
  check(modes_api().find_outermost(raw_list(modes), modes.size(), &borrowed));
  return ModeRef::share(borrowed);
}

bool all_same_mode(List<ModeRef> modes) {
  return modes_api().all_same(raw_list(modes), modes.size()) != 0;
}

bool all_same_mode_scope(List<ModeRef> modes, const ModeRef& current) {
  return modes_api().all_same_scope(raw_list(modes), modes.size(), current.raw()) != 0;
}

ModeSnapshot::ModeSnapshot() {
  kr_snapshot* taken = nullptr;
  check(modes_api().take_snapshot(&taken));
  raw_.reset(taken, modes_api().snapshot_release);
}

ModeScope ModeSnapshot::enter() const {
  kr_mode_scope scope = 0;
  check(modes_api().enter_snapshot(raw(), &scope));
  return ModeScope(scope);
}

}  // namespace keyrail
