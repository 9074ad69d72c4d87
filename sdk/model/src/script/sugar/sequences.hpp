// Tuples of anything, slices, and what can be iterated over without being a value.
#pragma once

#include "sugar.hpp"

namespace keyrail::script {

/// Items that are known while compiling. A loop over them is unrolled.
class SequenceSugar : public Sugar {
 public:
  SequenceSugar(std::string description, Sugars items)
      : description_(std::move(description)), items_(std::move(items)) {}

  std::string describe() const override { return description_; }
  bool is_static() const override;
  /// A tuple.
  Term value(Builder& builder) const override;
  SugarPtr item(Builder& builder, const Sugar& index,
                const std::optional<Type>& expected) const override;
  Iteration iterate(Builder& /*builder*/) const override { return {.unrolled = items_}; }
  Term contains(Builder& builder, const Term& item) const override;

  const Sugars& items() const { return items_; }

 private:
  std::string description_;
  Sugars items_;
};

/// A value if every item is one.
SugarPtr tuple_sugar(Builder& builder, Sugars items);
Sugars sugars_of(const Terms& terms);

struct SliceSugar : Sugar {
  /// Each is an int, None or an optional int.
  SliceSugar(Builder& builder, const Term& first, const Term& end, const Term& stride);

  std::string describe() const override { return "a slice"; }
  SugarPtr find_attribute(Builder& builder, std::string_view name) const override;
  /// Fails unless the bounds are constants.
  Sugars select(Builder& builder, const Sugars& items) const;

  Term start;
  Term stop;
  /// An int.
  Term step;
};

struct EllipsisSugar : Sugar {
  std::string describe() const override { return "an ellipsis"; }
  bool is_static() const override { return true; }
};

/// Where a constant index, which may count from the end, falls among `size` items.
size_t position_of(Builder& builder, int64_t index, size_t size, std::string_view container);

// Python's functions of these names.
SugarPtr call_range(Builder& builder, const Call& call);
SugarPtr call_zip(Builder& builder, const Call& call);
SugarPtr call_enumerate(Builder& builder, const Call& call);
SugarPtr call_reversed(Builder& builder, const Call& call);
SugarPtr call_slice(Builder& builder, const Call& call);

/// A new list of its items.
Term collect(Builder& builder, const Iteration& iteration);

}  // namespace keyrail::script
