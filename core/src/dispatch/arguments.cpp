#include "dispatch/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "registry/lookup.hpp"

namespace keyrail::core {
namespace {

bool takes(uint64_t kinds, kr_kind kind) { return (kinds & kind_bit(kind)) != 0; }

bool is_dtype(int64_t number) {
  return number >= 0 && number <= UINT32_MAX && kr_dtype_size(number) != 0;
}

// Whether a value of a kind that its parameter takes is also sound inside.
bool is_sound(const Parameter& parameter, const kr_value& value) {
  switch (value.kind) {
    case KR_KIND_TENSOR:
      return value.as.tensor != nullptr;
    case KR_KIND_DTYPE:
      return is_dtype(value.as.integer);
    case KR_KIND_DEVICE:
      return find_backend(value.as.device) != nullptr;
    case KR_KIND_TENSOR_LIST:
      return takes(parameter.item_kinds, KR_KIND_NONE) ||
             std::none_of(value.as.tensors, value.as.tensors + value.size, std::logical_not());
    case KR_KIND_LIST:
      return parameter.item_kinds == 0 ||
             std::all_of(value.as.items, value.as.items + value.size, [&](const kr_value& item) {
               return takes(parameter.item_kinds, item.kind) && is_sound(parameter, item);
             });
    default:
      return true;
  }
}

bool fits(const Operator& op, size_t i, const kr_value& value) {
  return takes(op.arguments[i]->kinds, value.kind) && is_sound(op.parsed.arguments[i], value);
}

// The conversions between single values that need no memory.
bool convert_plain(uint64_t kinds, kr_value& value) {
  const bool whole = value.kind == KR_KIND_INT || value.kind == KR_KIND_BOOL;
  if (takes(kinds, value.kind)) {
    return true;
  }
  if (whole && takes(kinds, KR_KIND_FLOAT)) {
    value = {KR_KIND_FLOAT, 0, {.real = static_cast<double>(value.as.integer)}};
  } else if (value.kind == KR_KIND_BOOL && takes(kinds, KR_KIND_INT)) {
    value.kind = KR_KIND_INT;
  } else if (value.kind == KR_KIND_INT && takes(kinds, KR_KIND_DTYPE)) {
    value.kind = KR_KIND_DTYPE;
  } else if (value.kind == KR_KIND_STRING && takes(kinds, KR_KIND_DEVICE)) {
    const std::string name(value.as.string, value.size);
    value = {KR_KIND_DEVICE, 0, {.device = find_device(name)}};
  }
  return takes(kinds, value.kind);
}

kr_value item_of(const kr_value& list, size_t i) {
  switch (list.kind) {
    case KR_KIND_INT_LIST:
      return {KR_KIND_INT, 0, {.integer = list.as.ints[i]}};
    case KR_KIND_FLOAT_LIST:
      return {KR_KIND_FLOAT, 0, {.real = list.as.reals[i]}};
    case KR_KIND_TENSOR_LIST:
      return list.as.tensors[i] != nullptr ? tensor_value(list.as.tensors[i]) : kr_value{};
    case KR_KIND_LIST:
      return list.as.items[i];
    default:
      return list;  // a single value that fills an int[N]
  }
}

// With a named argument, the plugin for names would have put a position in its place.
const kr_value* name_given_as_dim(const Parameter& parameter, const kr_value& value) {
  const std::span items(value.kind == KR_KIND_LIST ? value.as.items : &value,
                        value.kind == KR_KIND_LIST ? value.size : 1);
  const auto found = std::ranges::find(items, KR_KIND_STRING, &kr_value::kind);
  const bool is_dim = parameter.name.find("dim") != std::string::npos &&
                      takes(parameter.kinds | parameter.item_kinds, KR_KIND_INT);
  return is_dim && found != items.end() ? &*found : nullptr;
}

std::string describe_misfit(const Parameter& parameter, const kr_value& value) {
  if (!takes(parameter.kinds, value.kind)) {
    return std::string(kind_name(value.kind));
  }
  switch (value.kind) {
    case KR_KIND_DTYPE:
      return join("the number ", value.as.integer, ", which is no supported dtype");
    case KR_KIND_DEVICE:
      return "a device that does not exist";
    case KR_KIND_TENSOR:
      return "a NULL tensor";
    case KR_KIND_TENSOR_LIST:
      return "a list that holds None";
    default:
      return "a list of something else";
  }
}

}  // namespace

void fill_defaults(const Operator& op, std::span<const kr_value> given, ArgumentArray& out) {
  if (given.size() > op.argument_count) {
    raise(KR_ERROR_TYPE, "expected at most ", op.argument_count, " arguments, got ", given.size(),
          "\n  schema: ", op.text);
  }
  for (size_t i = 0; i < op.argument_count; ++i) {
    const kr_argument& argument = *op.arguments[i];
    if (i >= given.size() && (argument.flags & KR_ARGUMENT_HAS_DEFAULT) == 0) {
      raise(KR_ERROR_TYPE, "argument \"", argument.name, "\" is missing\n  schema: ", op.text);
    }
    out[i] = i < given.size() ? given[i] : argument.default_value;
  }
}

void survey_other_device(Frame& frame, kr_device device) {
  frame.mixed_devices = true;
  // A host that was replaced counts as any other device, so that numbers follow its tensors.
  const Backend& other = backend_of(device);
  if (backend_of(frame.device).is_host && (!other.is_host || other.is_replaced())) {
    frame.device = device;
  }
}

void survey_rare_kind(Frame& frame, size_t i) {
  const kr_value& value = frame.args[i];
  const bool fitting = fits(frame.called(), i, value);
  frame.fits_schema &= fitting;
  if (fitting && value.kind == KR_KIND_DEVICE) {
    survey_device(frame, value.as.device);
  }
  for_each_tensor(value, [&](const kr_tensor& tensor) {
    frame.keys |= tensor.keys;
    survey_device(frame, tensor.device);
  });
}

Converted::Converted(const Frame& frame) {
  const Operator& op = frame.called();
  for (size_t i = 0; i < op.argument_count; ++i) {
    const Parameter& parameter = op.parsed.arguments[i];
    kr_value& value = values_[i] = frame.args[i];
    if (!fits(op, i, value) && !(convert(parameter, value) && fits(op, i, value))) {
      if (const kr_value* name = name_given_as_dim(parameter, value)) {
        raise(KR_ERROR_VALUE, "the name \"", std::string_view(name->as.string, name->size),
              "\" is not found: the tensor has no names");
      }
      raise(KR_ERROR_TYPE, "argument \"", parameter.name, "\" must be ", parameter.type, ", got ",
            describe_misfit(parameter, value), "\n  schema: ", op.text);
    }
  }
}

bool Converted::convert(const Parameter& parameter, kr_value& value) {
  if (parameter.item_kinds != 0) {
    return convert_to_list(parameter, value);
  }
  const bool written = (parameter.flags & KR_ARGUMENT_WRITTEN) != 0;
  if (takes(number_kinds, value.kind) && takes(parameter.kinds, KR_KIND_TENSOR) && !written) {
    value = wrap_number(value);
  }
  return convert_plain(parameter.kinds, value);
}

bool Converted::convert_to_list(const Parameter& parameter, kr_value& value) {
  const bool is_list = value.kind >= KR_KIND_INT_LIST && value.kind <= KR_KIND_LIST;
  if (!is_list && parameter.fixed_length == 0) {
    return false;
  }
  const uint32_t count = is_list ? value.size : parameter.fixed_length;
  std::vector<kr_value>& items = lists_.emplace_front(count);
  for (size_t i = 0; i < count; ++i) {
    items[i] = item_of(value, i);
    if (!convert_plain(parameter.item_kinds, items[i])) {
      return false;
    }
  }

  const auto gather = [&](auto& lists, auto member_of) {
    auto& list = lists.emplace_front(count);
    std::transform(items.begin(), items.end(), list.begin(), member_of);
    return list.data();
  };
  if (takes(parameter.kinds, KR_KIND_INT_LIST)) {
    const auto integer = [](const kr_value& item) { return item.as.integer; };
    value = {KR_KIND_INT_LIST, count, {.ints = gather(int_lists_, integer)}};
  } else if (takes(parameter.kinds, KR_KIND_FLOAT_LIST)) {
    const auto real = [](const kr_value& item) { return item.as.real; };
    value = {KR_KIND_FLOAT_LIST, count, {.reals = gather(float_lists_, real)}};
  } else if (takes(parameter.kinds, KR_KIND_TENSOR_LIST)) {
    const auto tensor = [](const kr_value& item) {
      return item.kind == KR_KIND_TENSOR ? item.as.tensor : nullptr;
    };
    value = {KR_KIND_TENSOR_LIST, count, {.tensors = gather(tensor_lists_, tensor)}};
  } else {
    value = {KR_KIND_LIST, count, {.items = items.data()}};
  }
  return true;
}

kr_value Converted::wrap_number(const kr_value& number) {
  kr_tensor_desc desc{};
  desc.struct_size = sizeof(desc);
  desc.device = host_device();
  desc.dtype = number.kind == KR_KIND_FLOAT ? KR_FLOAT64 : KR_INT64;
  const bool truth = number.as.integer != 0;
  const void* bytes = &number.as;
  if (number.kind == KR_KIND_BOOL) {
    desc.dtype = KR_BOOL;
    bytes = &truth;
  }
  kr_tensor* tensor = tensors_.emplace_back(OwnedTensor(empty_tensor(desc))).get();
  std::memcpy(tensor->storage->handle, bytes, kr_dtype_size(desc.dtype));
  return tensor_value(tensor);
}

}  // namespace keyrail::core
