#include "log_line.hpp"

namespace keyrail::logging {
namespace {

// "float32[N=2, 3]", with "@cpu" if it is not on the call's device.
std::string show_tensor(const Tensor& tensor, Device call_device) {
  std::vector<std::string> dims = tensor.names();
  for (size_t d = 0; d < dims.size(); ++d) {
    dims[d] = text(printable(dims[d]), dims[d].empty() ? "" : "=", tensor.sizes()[d]);
  }
  const std::string place = tensor.device() == call_device ? "" : text("@", tensor.device());
  return text(tensor.dtype(), "[", dims, "]", place);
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
    case KR_TENSOR:
      return show_tensor(unbox<Tensor>(value), call_device);
    case KR_TENSOR_LIST:
      return text("[", show_each<Tensor>(unbox<TensorList>(value), call_device), "]");
    case KR_LIST:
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

TextLine::TextLine(const Call& call)
    : device_(call.device()),
      call_(text("[", device_, "] ", call.op().name(), "(", show_arguments(call), ")")) {
  if (call.site() != nullptr && *call.site()->module_path != '\0') {
    place_ = "  # " + printable(call.site()->module_path);
  }
}

std::string TextLine::finish(const Results& results) const {
  const std::string shown = text(show_each<kr_value>({results.begin(), results.end()}, device_));
  return text(call_, " -> ", results.size() == 1 ? shown : text("(", shown, ")"), place_);
}

std::string TextLine::finish(const Error& error) const {
  return text(call_, " failed: ", printable(error.message()), place_);
}

}  // namespace keyrail::logging
