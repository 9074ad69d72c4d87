// The arguments of a case while they are drawn. A recipe sets those that depend on each other, by
// name, and the schema gives the rest. The host then judges whether they make a valid call.
#pragma once

#include "cases/numbers.hpp"
#include "cases/random.hpp"
#include "cases/traits.hpp"
#include "cases/variation.hpp"

#include <optional>

namespace keyrail::conform {

class Draft {
 public:
  /// Later attempts at one case use tamer values, and guess more freely.
  Draft(Operator op, DType dtype, Variation variation, Random& random, int attempt)
      : op(op),
        dtype(dtype),
        variation(variation),
        random(random),
        attempt(attempt),
        args(op.arguments().size()) {}

  // ---- Arguments. `names` are alternatives, separated by spaces. ----

  bool has(std::string_view names) const { return find(names) >= 0; }
  /// As the schema spells it. Empty if there is no such argument.
  std::string_view type_of(std::string_view names) const;
  /// Does nothing if there is no such argument, so one recipe serves a family's overloads.
  void set(std::string_view names, Value value);
  /// The same, but an optional argument is at times None.
  void maybe_set(std::string_view names, Value value);
  /// Sets the first argument to `data(sizes)`, and returns it.
  Tensor lead(IntList sizes);
  /// All of them, with None for any that is not yet set.
  std::vector<Value> drawn() const;
  /// The 2 of "conv2d", or `otherwise`.
  int64_t spatial_dims(int64_t otherwise) const;

  // ---- Sizes that suit the variation ----

  /// Of any rank from `least_rank`.
  Dims any_sizes(int64_t least_rank = 0);
  Dims sizes(int64_t rank);
  /// Sizes that broadcast to these, and are smaller if the variation says so.
  Dims narrowed(IntList sizes);
  /// One of `rank` dimensions, counted from either end.
  int64_t any_dim(int64_t rank);
  bool is_timed() const { return variation.size == Size::timed; }

  // ---- Contiguous tensors on the host ----

  /// With the variation's values, as far as they have one right answer for this operator.
  Tensor data(IntList sizes);
  /// With ordinary values.
  Tensor weights(IntList sizes);
  Tensor uniform(IntList sizes, double low, double high);
  /// Both ends are included.
  Tensor whole(IntList sizes, int64_t low, int64_t high, DType of);
  Tensor mask(IntList sizes) { return whole(sizes, 0, 1, DType::boolean); }
  /// From `low` to below `extent`, but for one if the variation asks for a bad index.
  Tensor indices(IntList sizes, int64_t extent, int64_t low = 0);
  /// The same, with none twice in a line along `dim`.
  Tensor distinct_indices(IntList sizes, int64_t dim, int64_t extent);
  /// One that an operand of this dtype can be combined with, and not change dtype.
  Scalar number();

  const Operator op;
  const DType dtype;
  const Variation variation;
  Random& random;
  const int attempt;

  std::vector<std::optional<Value>> args;
  bool has_bad_index = false;
  /// Repeating an element would make the call invalid or its result ambiguous.
  bool needs_distinct_elements = false;

 private:
  int find(std::string_view names) const;
  Scalar ordinary_element(Values values);
  Scalar tamed(Scalar element) const;
  Tensor spoilt(Tensor indices, int64_t extent);

  int64_t operands_ = 0;
};

}  // namespace keyrail::conform
