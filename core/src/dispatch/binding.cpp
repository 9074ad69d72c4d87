// The table of <keyrail/bind.h>.
#include "dispatch/binding.hpp"

#include <memory>

#include "dispatch/arguments.hpp"
#include "dispatch/choice.hpp"
#include "entry_points.hpp"
#include "tensor/storage.hpp"

namespace keyrail::core {
namespace {

class OwnedValues {
 public:
  OwnedValues() = default;
  OwnedValues(const OwnedValues&) = delete;
  OwnedValues& operator=(const OwnedValues&) = delete;
  ~OwnedValues() { clear(); }

  void assign(std::span<const kr_value> values) {
    clear();
    values_.reserve(values.size());
    for (const kr_value& value : values) {
      values_.push_back(copy_value(value));
    }
  }

  kr_value* data() { return values_.data(); }
  std::span<const kr_value> items() const { return values_; }

 private:
  void clear() noexcept {
    for (kr_value& value : values_) {
      release_value(&value);
    }
    values_.clear();
  }

  std::vector<kr_value> values_;
};

bool is_same_tensor(const kr_value& left, const kr_value& right) {
  return left.kind == KR_KIND_TENSOR && right.kind == KR_KIND_TENSOR &&
         left.as.tensor == right.as.tensor;
}

class Binding : public kr_binding {
 public:
  Binding(const Operator& op, const kr_value* args, const kr_value* destinations)
      : kr_binding{sizeof(kr_binding), 0, "", nullptr}, frame_(op, nullptr, nullptr) {
    args_.assign({args, op.argument_count});
    destinations_.assign({destinations, op.result_count});
    slots_.assign(destinations_.items());
    frame_.args = args_.data();
    results = frame_.results = slots_.data();
  }

  /// False if the call cannot be bound.
  bool choose_kernel() {
    survey(frame_);
    if (!frame_.fits_schema || frame_.keys != 0 || frame_.called().shape_rule.function == nullptr) {
      return false;
    }
    place(frame_);
    const Kernel* kernel = choose(frame_) == nullptr ? frame_.kernel : nullptr;
    if (kernel == nullptr || kernel->device.empty() || !holds_destinations()) {
      return false;
    }
    frame_.argument_count = std::min(kernel->argument_count, frame_.op->argument_count);
    flags = kernel->def.flags;
    plugin = kernel->plugin.c_str();
    return true;
  }

  kr_status run() {
    if (has_strayed_) [[unlikely]] {
      slots_.assign(destinations_.items());
    }
    has_strayed_ = true;
    frame_.scope = this_thread.scope;
    frame_.stream = current_stream(frame_.device);
    if (frame_.called().written != 0) {
      note_written_arguments(frame_);
    }
    for (const kr_value& destination : destinations_.items()) {
      note_write(*destination.as.tensor->storage);
    }
    const Nested unseen(keys_before_choice | KR_KEY_DISPATCH_MODE);
    const Kernel& kernel = *frame_.kernel;
    check_served(frame_, kernel.plugin, frame_.invoke(kernel.plugin, kernel.def.run));
    has_strayed_ = !holds_destinations();
    return has_strayed_ ? KR_DECLINED : KR_OK;
  }

  const char* operator_name() const { return frame_.op->name; }

 private:
  bool holds_destinations() const {
    return std::ranges::equal(slots_.items(), destinations_.items(), is_same_tensor);
  }

  OwnedValues args_;
  OwnedValues destinations_;
  OwnedValues slots_;
  /// Last, so that what `prepare` gave is released while the arguments live.
  Frame frame_;
  bool has_strayed_ = false;
};

kr_status bind(const kr_operator* op, const kr_value* args, const kr_value* results,
               kr_binding** out) {
  return shielded([&]() -> kr_status {
    given(out) = nullptr;
    auto binding = std::make_unique<Binding>(static_cast<const Operator&>(given(op)), &given(args),
                                             &given(results));
    if (!binding->choose_kernel()) {
      return KR_DECLINED;
    }
    *out = binding.release();
    return KR_OK;
  });
}

kr_status run(kr_binding* binding) {
  const kr_status status = shielded([&] { return static_cast<Binding&>(given(binding)).run(); });
  if (status == KR_FAILED && binding != nullptr) [[unlikely]] {
    blame("", static_cast<Binding*>(binding)->operator_name());
  }
  return status;
}

}  // namespace

constinit const kr_bind_api bind_extension = {
    .struct_size = sizeof(kr_bind_api),
    .reserved = 0,
    .bind = bind,
    .run = run,
    .release = [](kr_binding* binding) { delete static_cast<Binding*>(binding); },
    .redirect = [](kr_storage* storage, void* handle) { storage->handle = handle; },
    .storage_references =
        [](const kr_storage* storage) {
          return __atomic_load_n(&reinterpret_cast<const StorageObject*>(storage)->references,
                                 __ATOMIC_ACQUIRE);
        },
};

}  // namespace keyrail::core
