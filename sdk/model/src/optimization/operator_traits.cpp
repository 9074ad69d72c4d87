#include "operator_traits.hpp"

#include <keyrail/discovery.hpp>

#include <algorithm>

namespace keyrail::model {
namespace {

const kr_value* find_argument(Operator op, std::span<const kr_value> args,
                              std::initializer_list<std::string_view> names) {
  for (size_t i = 0; i < args.size(); ++i) {
    if (std::ranges::count(names, op.arguments()[i]->name) > 0) {
      return &args[i];
    }
  }
  return nullptr;
}

bool is_set(const kr_value* value) {
  return value != nullptr && value->kind != KR_KIND_NONE &&
         (value->kind > KR_KIND_FLOAT || unbox<Scalar>(*value).to<bool>());
}

}  // namespace

bool holds_tensors(const kr_argument* formal) {
  return (formal->kinds & (uint64_t{1} << KR_KIND_TENSOR | uint64_t{1} << KR_KIND_TENSOR_LIST)) !=
         0;
}

bool has_hidden_effect(Operator op, std::span<const kr_value> args) {
  const kr_value* trains = find_argument(op, args, {"train", "training", "use_input_stats"});
  if (trains != nullptr && !is_set(trains)) {
    return false;
  }
  return (trains != nullptr && is_set(find_argument(op, args, {"running_mean", "running_var"}))) ||
         is_set(find_argument(op, args, {"dropout", "dropout_p"}));
}

bool runs_foreign_kernel(Operator op, Device meta) {
  return !op.name().starts_with("aten::") && route(op, meta).kind == RouteKind::any_device;
}

bool hides_layers(Operator op) {
  return op.name() == "aten::_transformer_encoder_layer_fwd" ||
         op.name() == "aten::_native_multi_head_attention";
}

bool reads_only_sizes(Operator op) {
  return op.name().starts_with("aten::sym_") && op.name() != "aten::sym_storage_offset";
}

}  // namespace keyrail::model
