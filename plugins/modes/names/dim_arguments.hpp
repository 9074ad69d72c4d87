// Lets a name stand wherever an operator takes a dimension.
#pragma once

#include "plan.hpp"

namespace keyrail::names {

/// Fails unless the tensor has a dimension of that name.
int64_t position_of(const Tensor& tensor, std::string_view name);

/// Whether a dimension is given as anything but an int or a list of ints.
inline bool has_named_dims(const Plan& plan, const kr_value* args) {
  for (const uint32_t i : plan.dims) {
    if (args[i].kind == KR_KIND_STRING || args[i].kind == KR_KIND_LIST) {
      return true;
    }
  }
  return false;
}

/// A call's arguments, with positions in place of names.
class PositionalArguments {
 public:
  PositionalArguments(const Plan& plan, const kr_value* args);

  const kr_value* data() const { return args_.data(); }

 private:
  std::vector<kr_value> args_;
  std::vector<Value> lists_;
};

}  // namespace keyrail::names
