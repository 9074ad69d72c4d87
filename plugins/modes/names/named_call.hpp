// A call with a named argument, as a rule sees it. Its arguments are as the caller wrote them:
// nothing has converted or checked them, except that names of dimensions have become positions.
#pragma once

#include "dim_names.hpp"
#include "plan.hpp"

namespace keyrail::names {

class NamedCall {
 public:
  NamedCall(const Plan& plan, const kr_call* raw, const kr_value* args, kr_value* slots)
      : plan_(plan), raw_(raw), args_(args), slots_(slots) {}

  const Plan& plan() const { return plan_; }

  /// The tensor arguments in order, without out=. Empty for None, a number or a list.
  const Tensor& input(size_t i) const {
    static constexpr kr_tensor* none = nullptr;
    const kr_value* value = i < plan_.inputs.size() ? &args_[plan_.inputs[i]] : nullptr;
    return Tensor::borrow(value != nullptr && value->kind == KR_KIND_TENSOR ? value->as.tensor
                                                                            : none);
  }
  DimNames names(size_t i = 0) const { return DimNames(input(i)); }
  /// The items of an input that is a list, with empty ones for None.
  std::vector<Tensor> list(size_t i) const { return tensors_in(args_[plan_.inputs.at(i)]); }
  static std::vector<Tensor> tensors_in(const kr_value& value);

  /// None if the operator has no such argument.
  kr_value argument(std::string_view name) const;
  bool flag(std::string_view name) const;
  /// What the operator's argument number `i` among those that hold dimensions says, counted from
  /// the front. Empty for None, and for a rank of 0.
  Dims dims(size_t i, int64_t rank) const;

  /// Passes the call on, unless that has happened.
  void run();
  /// Runs the decomposition with names still on, if nothing else would have served the call.
  bool run_by_parts();
  /// The first result. Runs the call.
  const Tensor& result();

  /// Runs the call, and gives these names to each result that has as many dimensions.
  void give(DimNames names);
  /// The same with the names of an input, which need no check. Does nothing, and gives false, if
  /// that has none or the call has an out= argument.
  bool give_as_they_are(const Tensor& source);
  /// Gives names to one result, once the call has run.
  void give(size_t result, DimNames names);
  /// Runs the call for results with no names. An input that is changed in place keeps its own,
  /// unless it gets another shape.
  void give_none();

 private:
  void name(size_t result, std::span<const Name> names);

  const Plan& plan_;
  const kr_call* raw_;
  const kr_value* args_;
  kr_value* slots_;
  bool has_run_ = false;
};

}  // namespace keyrail::names
