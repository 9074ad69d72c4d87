// Reads a call's arguments against its schema.
#pragma once

#include <forward_list>
#include <vector>

#include "dispatch/frame.hpp"
#include "tensor/tensor.hpp"
#include "value.hpp"

namespace keyrail::core {

using ArgumentArray = std::array<kr_value, KR_MAX_ARGUMENTS>;

/// `given`, followed by the defaults of the rest.
void fill_defaults(const Operator& op, std::span<const kr_value> given, ArgumentArray& out);

void survey_other_device(Frame& frame, kr_device device);
void survey_rare_kind(Frame& frame, size_t i);

inline void survey_device(Frame& frame, kr_device device) {
  if (frame.device.backend == 0) {
    frame.device = device;
  } else if (!same_device(frame.device, device)) [[unlikely]] {
    survey_other_device(frame, device);
  }
}

/// Finds the arguments' keys and device, and whether they fit the schema as they are.
[[gnu::always_inline]] inline void survey(Frame& frame) {
  const Operator& op = frame.called();
  const kr_value* args = frame.args;
  for (size_t i = 0, count = op.argument_count; i < count; ++i) {
    const uint32_t kind = op.plain_kinds[i] & kind_bit(args[i].kind);
    if (kind == kind_bit(KR_KIND_TENSOR) && args[i].as.tensor != nullptr) [[likely]] {
      frame.keys |= args[i].as.tensor->keys;
      survey_device(frame, args[i].as.tensor->device);
    } else if (kind == 0 || kind == kind_bit(KR_KIND_TENSOR)) {
      survey_rare_kind(frame, i);
    }
  }
}

/// A call's arguments, converted to the kinds that its schema names. Fails for one that cannot be.
class Converted {
 public:
  explicit Converted(const Frame& frame);

  const kr_value* data() const { return values_.data(); }

 private:
  bool convert(const Parameter& parameter, kr_value& value);
  bool convert_to_list(const Parameter& parameter, kr_value& value);
  kr_value wrap_number(const kr_value& number);

  ArgumentArray values_;
  std::vector<OwnedTensor> tensors_;
  std::forward_list<std::vector<int64_t>> int_lists_;
  std::forward_list<std::vector<double>> float_lists_;
  std::forward_list<std::vector<kr_tensor*>> tensor_lists_;
  std::forward_list<std::vector<kr_value>> lists_;
};

}  // namespace keyrail::core
