#include <keyrail/value.hpp>

#include <array>

namespace keyrail {
namespace {

template <class Item>
std::string describe_list(const kr_value& list) {
  std::vector<std::string> items;
  for (const Item& item : unbox<List<Item>>(list)) {
    items.push_back(describe(box(item)));
  }
  return text("[", items, "]");
}

}  // namespace

std::string_view kind_name(kr_kind kind) {
  constexpr std::array<std::string_view, KR_KIND_LIST + 1> names = {
      "None",   "bool", "int",   "float",   "dtype",    "Device",
      "Tensor", "str",  "int[]", "float[]", "Tensor[]", "list"};
  return kind < names.size() ? names[kind] : "an unknown kind of value";
}

void detail::wrong_kind(const kr_value& value, std::string_view expected) {
  fail(ErrorKind::type, "expected ", expected, ", got ", kind_name(value.kind));
}

std::string describe(const kr_value& value) {
  switch (value.kind) {
    case KR_KIND_BOOL:
    case KR_KIND_INT:
    case KR_KIND_FLOAT:
      return text(Scalar(value));
    case KR_KIND_DTYPE:
      return text(unbox<DType>(value));
    case KR_KIND_DEVICE:
      return text(unbox<Device>(value));
    case KR_KIND_TENSOR:
      return text(unbox<Tensor>(value));
    case KR_KIND_STRING:
      return text("'", printable(unbox<std::string_view>(value)), "'");
    case KR_KIND_INT_LIST:
      return text(unbox<IntList>(value));
    case KR_KIND_FLOAT_LIST:
      return describe_list<double>(value);
    case KR_KIND_TENSOR_LIST:
      return describe_list<Tensor>(value);
    case KR_KIND_LIST:
      return describe_list<kr_value>(value);
    default:
      return std::string(kind_name(value.kind));
  }
}

}  // namespace keyrail
