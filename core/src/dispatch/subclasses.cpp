#include "dispatch/subclasses.hpp"

#include <algorithm>

#include "value.hpp"

namespace keyrail::core {

bool derives_from(const Type* type, const Type* base) {
  while (type != nullptr && type != base) {
    type = numbered_type(type->def.base);
  }
  return type != nullptr;
}

void TypeList::insert(const Type* const* place, const Type* type) {
  const ptrdiff_t i = place - begin();
  if (size_ < few_.size()) {
    std::copy_backward(few_.begin() + i, few_.begin() + size_, few_.begin() + size_ + 1);
    few_[i] = type;
  } else {
    if (many_.empty()) {
      many_.assign(few_.begin(), few_.end());
    }
    many_.insert(many_.begin() + i, type);
  }
  ++size_;
}

TypeList subclasses_in(std::span<const kr_value> args, kr_key_set key) {
  TypeList order;
  for (const kr_value& value : args) {
    for_each_tensor(value, [&](const kr_tensor& tensor) {
      const Type* type = (tensor.keys & key) != 0 ? &type_of(tensor.type) : nullptr;
      if (type != nullptr && std::find(order.begin(), order.end(), type) == order.end()) {
        const auto is_base = [&](const Type* listed) { return derives_from(type, listed); };
        order.insert(std::find_if(order.begin(), order.end(), is_base), type);
      }
    });
  }
  return order;
}

bool wrapper_claims(std::span<const kr_value> args, const kr_operator& op) {
  const TypeList wrappers = subclasses_in(args, KR_KEY_WRAPPER);
  return std::any_of(wrappers.begin(), wrappers.end(), [&](const Type* type) {
    return std::binary_search(type->operators.begin(), type->operators.end(),
                              std::string_view(op.name));
  });
}

}  // namespace keyrail::core
