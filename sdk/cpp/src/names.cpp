#include <keyrail/names.hpp>

#include <keyrail/operator.hpp>

namespace keyrail {
namespace {

kr_value box_name(std::string_view name) { return name.empty() ? kr_value{} : box(name); }

Value box_names(NameList names) {
  std::vector<kr_value> items;
  for (const std::string_view name : names) {
    items.push_back(box_name(name));
  }
  return List<kr_value>(items);
}

}  // namespace

Tensor rename(const Tensor& x, NameList names) {
  static const Operator op("names::rename");
  return op.call(x, names.empty() ? Value() : box_names(names));
}

Tensor rename_(const Tensor& x, NameList names) {
  static const Operator op("names::rename_");
  return op.call(x, names.empty() ? Value() : box_names(names));
}

Tensor rename(const Tensor& x, NameList from, NameList to) {
  static const Operator op("names::rename.pairs");
  return op.call(x, box_names(from), box_names(to));
}

Tensor rename_(const Tensor& x, NameList from, NameList to) {
  static const Operator op("names::rename_.pairs");
  return op.call(x, box_names(from), box_names(to));
}

Tensor refine_names(const Tensor& x, NameList names) {
  static const Operator op("names::refine_names");
  return op.call(x, box_names(names));
}

Tensor align_to(const Tensor& x, NameList order) {
  static const Operator op("names::align_to");
  return op.call(x, box_names(order));
}

Tensor align_as(const Tensor& x, const Tensor& other) {
  static const Operator op("names::align_as");
  return op.call(x, other);
}

Tensor flatten(const Tensor& x, NameList dims, std::string_view merged) {
  static const Operator op("names::flatten");
  return op.call(x, box_names(dims), box_name(merged));
}

Tensor unflatten(const Tensor& x, std::string_view dim, IntList sizes, NameList names) {
  static const Operator op("names::unflatten");
  return op.call(x, dim, sizes, box_names(names));
}

int64_t dim_of(const Tensor& x, std::string_view name) {
  const std::vector<std::string> names = x.names();
  for (size_t d = 0; d < names.size(); ++d) {
    if (!name.empty() && names[d] == name) {
      return static_cast<int64_t>(d);
    }
  }
  fail(ErrorKind::value, "the name \"", printable(name), "\" is not found in [", names, "]");
}

}  // namespace keyrail
