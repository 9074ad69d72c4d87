#include <keyrail/call_text.hpp>

namespace keyrail {
namespace {

// "float32[N=2, 3]", with "@cpu" if it is not on the call's device. A subclass comes first.
std::string show_tensor(const Tensor& tensor, Device call_device) {
  std::vector<std::string> dims = tensor.names();
  for (size_t d = 0; d < dims.size(); ++d) {
    dims[d] = text(printable(dims[d]), dims[d].empty() ? "" : "=", tensor.sizes()[d]);
  }
  const std::string place = tensor.device() == call_device ? "" : text("@", tensor.device());
  const kr_type_def* type = api().type(tensor.raw()->type);
  return text(type != nullptr ? printable(type->name) + " " : "", tensor.dtype(), "[", dims, "]",
              place);
}

std::string show(const kr_value& value, Device call_device);

template <class Item>
std::vector<std::string> show_each(std::span<const Item> items, Device call_device) {
  std::vector<std::string> shown;
  for (const Item& item : items) {
    shown.push_back(show(box(item), call_device));
  }
  return shown;
}

std::string show(const kr_value& value, Device call_device) {
  switch (value.kind) {
    case KR_KIND_TENSOR:
      return show_tensor(unbox<Tensor>(value), call_device);
    case KR_KIND_TENSOR_LIST:
      return text("[", show_each<Tensor>(unbox<TensorList>(value), call_device), "]");
    case KR_KIND_LIST:
      return text("[", show_each<kr_value>(unbox<List<kr_value>>(value), call_device), "]");
    default:
      return describe(value);
  }
}

// Leading tensors speak for themselves. From the first other argument on, each is named.
std::vector<std::string> show_arguments(const Call& call) {
  std::vector<std::string> shown;
  bool named = false;
  for (size_t i = 0; i < call.args().size(); ++i) {
    const kr_argument& argument = *call.op().arguments()[i];
    const kr_value& value = call.args()[i];
    named = named || !std::string_view(argument.type).starts_with("Tensor") ||
            (argument.flags & (KR_ARGUMENT_HAS_DEFAULT | KR_ARGUMENT_KEYWORD_ONLY)) != 0;
    if (!is_default(argument, value)) {
      shown.push_back((named ? text(argument.name, "=") : "") + show(value, call.device()));
    }
  }
  return shown;
}

}  // namespace

std::string describe(const Call& call) {
  return text(call.op().name(), "(", show_arguments(call), ")");
}

std::string describe(const Results& results, Device call_device) {
  const std::string shown =
      text(show_each<kr_value>({results.begin(), results.end()}, call_device));
  return results.size() == 1 ? shown : text("(", shown, ")");
}

std::string describe(const kr_site& site) {
  if (*site.file == '\0') {
    return printable(site.module_path);
  }
  const std::string source = text(site.file, ":", site.line);
  return printable(*site.module_path == '\0' ? source : text(site.module_path, " (", source, ")"));
}

bool is_default(const kr_argument& argument, const kr_value& value) {
  return (argument.flags & KR_ARGUMENT_HAS_DEFAULT) != 0 && value.kind != KR_KIND_TENSOR &&
         describe(value) == describe(argument.default_value);
}

}  // namespace keyrail
