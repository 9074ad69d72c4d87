#include "saved_call.hpp"

#include "literal.hpp"
#include "start_watch.hpp"

#include <keyrail/elements.hpp>

namespace keyrail::cli {
namespace {

constexpr int64_t max_offset = 4096;
constexpr int max_depth = 16;

class Reader {
 public:
  Reader(TensorFile file, const std::string& device) : file_(std::move(file)) {
    if (entry("call.format") != "1") {
      fail(ErrorKind::format, "the call is in the format \"",
           printable(entry("call.format").substr(0, 100)),
           "\", and this Keyrail reads format 1. Replay it with the release that saved it.");
    }
    device_ = start_device(device.empty() ? entry("call.device") : device);
  }

  SavedCall read() const {
    SavedCall call{Operator(entry("call.op")), device_, {}, {}};
    const size_t saved_count = count_saved(call.op);
    for (const kr_argument* argument : call.op.arguments()) {
      call.args.push_back(call.args.size() < saved_count ? value(argument->name, 0)
                                                         : Value(argument->default_value));
      if (file_.metadata.contains("call.destination") &&
          entry("call.destination") == argument->name) {
        call.destination = call.args.back().tensor();
      }
    }
    return call;
  }

 private:
  // An operator may have gained arguments with defaults since the call was saved.
  size_t count_saved(const Operator& op) const {
    const auto arguments = op.arguments();
    size_t count = arguments.size();
    while (count > 0 && (arguments[count - 1]->flags & KR_ARGUMENT_HAS_DEFAULT) != 0 &&
           !file_.metadata.contains(arguments[count - 1]->name)) {
      --count;
    }
    return count;
  }

  const std::string& entry(const std::string& key) const {
    const auto found = file_.metadata.find(key);
    if (found == file_.metadata.end()) {
      fail(ErrorKind::format, "it is not a call that the compare mode saved: it has no entry \"",
           key, "\"");
    }
    return found->second;
  }

  [[noreturn]] void refuse(const std::string& key) const {
    fail(ErrorKind::format, "the entry \"", key, "\" is damaged: \"",
         printable(entry(key).substr(0, 100)), "\"");
  }

  template <class T>
  std::vector<T> literals(const std::string& key, std::string_view source) const {
    const std::optional<std::vector<Value>> parsed = parse_literal(source);
    if (!parsed) {
      refuse(key);
    }
    std::vector<T> items;
    for (const Value& item : *parsed) {
      if (item.kind() != box(T()).kind) {
        refuse(key);
      }
      items.push_back(item.as<T>());
    }
    return items;
  }

  template <class T>
  T literal(const std::string& key, std::string_view source) const {
    const std::vector<T> items = literals<T>(key, source);
    if (items.size() != 1) {
      refuse(key);
    }
    return items.front();
  }

  DType dtype(const std::string& key, std::string_view name) const {
    for (kr_dtype number = 0; (KR_ALL_DTYPES >> number) != 0; ++number) {
      if ((KR_ALL_DTYPES & KR_DTYPE_BIT(number)) != 0 && name_of(DType{number}) == name) {
        return DType{number};
      }
    }
    refuse(key);
  }

  Device device(const std::string& name) const {
    return name == entry("call.device") ? device_ : Device(name);
  }

  Tensor tensor(const std::string& key) const {
    const auto stored = file_.tensors.find(key);
    if (stored == file_.tensors.end()) {
      refuse(key);
    }
    const auto field = [&](const char* name) { return text(key, ".", name); };
    const DType type = dtype(field("dtype"), entry(field("dtype")));
    const auto strides = literals<int64_t>(field("strides"), entry(field("strides")));
    const auto offset = literal<int64_t>(field("offset"), entry(field("offset")));
    const bool is_constant = literal<bool>(field("constant"), entry(field("constant")));
    if (offset < 0) {
      refuse(field("offset"));
    }
    if (offset > max_offset) {
      fail(ErrorKind::format, "the offset of \"", key, "\" is ", offset, ", and the limit is ",
           max_offset);
    }
    // A complex tensor is stored with one more dimension.
    const IntList all_sizes = stored->second.sizes();
    const IntList sizes = all_sizes.first(std::min(all_sizes.size(), strides.size()));

    const uint64_t nbytes =
        Tensor::empty(sizes, strides, type).storage().nbytes() + offset * size_of(type);
    const Storage staged = Storage::allocate(Device(), nbytes);
    std::fill_n(static_cast<std::byte*>(staged.handle()), nbytes, std::byte{0});
    assign_flat_elements(Tensor::over(staged, type, sizes, strides, offset),
                         flat_elements(stored->second));
    const Storage placed = Storage::allocate(device(entry(field("device"))), nbytes,
                                             is_constant ? KR_STORAGE_CONSTANT : 0);
    placed.copy_from(staged, nbytes);
    return Tensor::over(placed, type, sizes, strides, offset);
  }

  Value list(const std::string& key, int64_t count, bool of_tensors, int depth) const {
    if (depth == max_depth) {
      fail(ErrorKind::format, "the lists of \"", key, "\" nest more than ", max_depth, " deep");
    }
    std::vector<Value> owners;
    std::vector<kr_value> items;
    std::vector<Tensor> tensors;
    for (int64_t i = 0; i < count; ++i) {
      items.push_back(owners.emplace_back(value(text(key, ".", i), depth + 1)).raw());
      tensors.push_back(of_tensors ? unbox<Tensor>(items.back()) : Tensor());
    }
    return of_tensors ? Value(TensorList(tensors)) : Value(List<kr_value>(items));
  }

  Value value(const std::string& key, int depth) const {
    const std::string& whole = entry(key);
    const std::string name = whole.substr(0, whole.find(' '));
    const std::string rest = whole.substr(std::min(name.size() + 1, whole.size()));
    kr_kind kind = KR_KIND_NONE;
    while (kind <= KR_KIND_LIST && kind_name(kind) != name) {
      ++kind;
    }
    switch (kind) {
      case KR_KIND_NONE:
        return {};
      case KR_KIND_BOOL:
        return literal<bool>(key, rest);
      case KR_KIND_INT:
        return literal<int64_t>(key, rest);
      case KR_KIND_FLOAT:
        return literal<double>(key, rest);
      case KR_KIND_DTYPE:
        return dtype(key, rest);
      case KR_KIND_DEVICE:
        return device(rest);
      case KR_KIND_TENSOR:
        return tensor(key);
      case KR_KIND_STRING:
        return rest;
      case KR_KIND_INT_LIST:
        return IntList(literals<int64_t>(key, rest));
      case KR_KIND_FLOAT_LIST:
        return FloatList(literals<double>(key, rest));
      case KR_KIND_TENSOR_LIST:
      case KR_KIND_LIST:
        return list(key, literal<int64_t>(key, rest), kind == KR_KIND_TENSOR_LIST, depth);
      default:
        refuse(key);
    }
  }

  TensorFile file_;
  Device device_;
};

}  // namespace

SavedCall saved_call_in(TensorFile file, const std::string& device) {
  return Reader(std::move(file), device).read();
}

SavedCall read_saved_call(const std::string& path, const std::string& device) {
  TensorFile file = read_tensor_file(path);
  try {
    return saved_call_in(std::move(file), device);
  } catch (const Error& error) {
    throw Error(error.kind(), text(printable(path), ": ", error.what()), error.plugin());
  }
}

}  // namespace keyrail::cli
