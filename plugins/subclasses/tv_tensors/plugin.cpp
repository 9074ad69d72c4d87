// Vision tensors: subclasses whose type and metadata survive only a copy, a move or a cast.
#include "constructors.hpp"

#include <keyrail/overrides.hpp>

#include <algorithm>
#include <cctype>

namespace keyrail::tv_tensors {
namespace {

thread_local bool wraps_everything = false;

bool only_copies(std::string_view op) {
  constexpr std::string_view copying[] = {"aten::clone",      "aten::to",         "aten::_to_copy",
                                          "aten::type_as",    "aten::contiguous", "aten::detach",
                                          "aten::detach_copy"};
  return std::ranges::count(copying, op.substr(0, op.find('.'))) > 0;
}

bool is_own(std::string_view op) { return op.starts_with("tv_tensors::"); }

// Written against the C ABI, since it stands in every call on an image.
kr_status handle(void* /*state*/, const kr_call* call, const kr_value* args, kr_value* results) {
  // The flag spares the commonest calls the comparisons of names.
  const std::string_view op = (call->op->flags & KR_OP_POINTWISE) != 0 ? "" : call->op->name;
  if (is_own(op)) {
    return api().proceed(call, args, results);
  }
  const kr_tensor* leading = subclass_api().leading_argument(types.base.number(), call, args);
  if (leading == nullptr) {
    return KR_DECLINED;
  }
  if (const kr_status status = api().proceed(call, args, results); status != KR_OK) {
    return status;
  }
  const kr_tensor* like = wraps_everything ? leading : nullptr;
  if (!op.empty() && only_copies(op) && args->kind == KR_KIND_TENSOR &&
      (args->as.tensor->keys & KR_KEY_OVERRIDE) != 0) {
    like = args->as.tensor;
  }
  return subclass_api().wrap_results(like, results, call->op->result_count);
}

std::string set_return_type(std::string_view given) {
  std::string name(given);
  std::ranges::transform(name, name.begin(), [](uint8_t c) { return std::tolower(c); });
  if (name != "tensor" && name != "tvtensor") {
    fail(ErrorKind::value, "the return type must be Tensor or TVTensor, got \"", printable(given),
         "\"");
  }
  return std::exchange(wraps_everything, name == "tvtensor") ? "TVTensor" : "Tensor";
}

void start(const Plugin& plugin) {
  types.base = plugin.add_type({.name = "TVTensor", .override = {handle, nullptr}});
  const auto derive = [&](const char* name) {
    return plugin.add_type({.name = name, .base = types.base});
  };
  types.image = derive("Image");
  types.video = derive("Video");
  types.mask = derive("Mask");
  types.boxes = derive("BoundingBoxes");
  types.points = derive("KeyPoints");

  add_constructors(plugin);
  plugin.add_operator("tv_tensors::set_return_type(str return_type) -> str",
                      {.decomposition = closure(set_return_type)});
}

}  // namespace
}  // namespace keyrail::tv_tensors

KEYRAIL_PLUGIN(plugin) { keyrail::tv_tensors::start(plugin); }
