// What a trace assumes of a method's arguments and state, and how it makes values of its outputs.
#pragma once

#include "script/datum.hpp"

#include <functional>

namespace keyrail::model {

/// The form of a value, with numbered holes for the tensors that differ from run to run.
class Pattern {
 public:
  /// For a tensor, the number of its hole if it is to be one.
  using Holes = std::function<std::optional<size_t>(const Tensor&)>;

  enum class Containers {
    /// Lists, dicts and objects are described through and through.
    by_contents,
    /// They must be these very ones, whatever they hold.
    by_identity,
  };

  Pattern(const script::Datum& example, const Holes& holes, Containers containers,
          size_t depth = 0);

  /// A hole takes a plain tensor with its example's dtype, device, sizes and strides, and stores it
  /// in `tensors`, borrowed. Holes of one number take one tensor.
  bool match(const script::Datum& datum, std::span<kr_tensor*> tensors) const;
  /// A value of this form, with new containers.
  script::Datum fill(std::span<const Tensor> tensors) const;

  /// Whether a value of this form can never be changed but through its tensors.
  bool is_immutable() const;
  /// Visits each part that is not a container, depth first, with its hole if it is one.
  void for_each_leaf(const std::function<void(std::optional<size_t> hole)>& visit) const;

 private:
  enum class Form { value, hole, container };

  Form form_ = Form::value;
  script::Kind kind_;
  /// For a value.
  script::Datum value_;
  /// For a hole. The sizes come before the strides.
  size_t hole_ = 0;
  kr_dtype dtype_ = 0;
  kr_device device_{};
  std::vector<int64_t> dims_;
  /// For a container. A dict has a key, its value, the next key and so on.
  script::ClassPtr definition_;
  std::vector<Pattern> parts_;
};

bool is_mutable(const script::Datum& datum);
/// The items of a container, and a dict's keys and values in turn. Empty for any other value.
script::Data parts_of(const script::Datum& datum);
/// Whether `datum` has one part for each pattern, and each matches.
bool match_parts(std::span<const Pattern> patterns, const script::Datum& datum,
                 std::span<kr_tensor*> tensors);
/// Equal numbers and strings, or one and the same of any other kind.
bool is_identical(const script::Datum& left, const script::Datum& right);

}  // namespace keyrail::model
