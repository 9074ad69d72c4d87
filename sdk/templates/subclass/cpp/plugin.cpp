// The tensor type "acme". Its tensors carry a unit, and two that differ in it cannot be added.
#include <keyrail/overrides.hpp>
#include <keyrail/plugin.hpp>

namespace kr = keyrail;

namespace {

kr::TensorType type;

std::optional<std::string_view> unit_of(const kr_value& value) {
  if (value.kind != KR_KIND_TENSOR) {
    return std::nullopt;
  }
  const kr::Tensor& tensor = kr::Tensor::borrow(value.as.tensor);
  if (!kr::TensorType::of(tensor).derives_from(type)) {
    return std::nullopt;
  }
  return kr::metadata_of<std::string_view>(tensor, "unit");
}

// Sees each call on a tensor of this type, as it was written.
kr::Results handle(kr::Call& call) {
  if (call.op().name() == "aten::add.Tensor") {
    const auto left = unit_of(call.args()[0]);
    const auto right = unit_of(call.args()[1]);
    if (left && right && left != right) {
      kr::fail(kr::ErrorKind::value, "the units differ: ", *left, " and ", *right);
    }
  }
  // Runs the operator, and gives its results the type and metadata of the first such argument.
  return kr::default_override(call, type);
}

// How a host makes such a tensor, in any language. It shares the storage of `x`.
kr::Tensor wrap(const kr::Tensor& x, std::string_view unit) {
  return kr::as_subclass(x, type, {{"unit", unit}});
}

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  type = plugin.add_type({.name = "acme", .override = kr::closure(handle)});
  plugin.add_operator("acme::wrap(Tensor(a) x, str unit) -> Tensor(a)",
                      {.decomposition = kr::closure(wrap)});
}
