#include "cases/traits.hpp"

namespace keyrail::conform {
namespace {

// They move elements, or are correctly rounded in IEEE 754.
constexpr std::string_view exact_families =
    "abs absolute add sub subtract rsub mul multiply div divide true_divide sqrt neg negative "
    "floor ceil round trunc fix fmod copysign nextafter frexp where masked_fill nan_to_num "
    "copy _to_copy to clone contiguous fill zero full full_like zeros zeros_like ones ones_like "
    "new_full new_ones new_zeros eye cat concat concatenate stack hstack vstack dstack flip roll "
    "rot90 repeat tile repeat_interleave tril triu diag diag_embed constant_pad_nd pad "
    "reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d "
    "replication_pad3d pixel_shuffle pixel_unshuffle channel_shuffle im2col gather index "
    "_unsafe_index index_select index_copy index_fill take take_along_dim embedding masked_select "
    "masked_scatter select_scatter slice_scatter nonzero upsample_nearest1d upsample_nearest2d "
    "upsample_nearest3d item _local_scalar_dense";

// Those that scatter get only whole numbers to add, whose sum is the same in any order.
constexpr std::string_view selecting_families =
    "maximum minimum fmax fmin max min amax amin aminmax argmax argmin cummax cummin clamp clip "
    "clamp_min clamp_max relu relu6 hardtanh threshold sign sgn remainder sort argsort msort topk "
    "kthvalue median max_pool1d max_pool2d max_pool3d max_pool1d_with_indices "
    "max_pool2d_with_indices max_pool3d_with_indices adaptive_max_pool1d adaptive_max_pool2d "
    "adaptive_max_pool3d any all scatter scatter_add index_put _unsafe_index_put put";

constexpr std::string_view function_families =
    "exp exp2 expm1 log log2 log10 log1p rsqrt reciprocal sin cos tan asin acos atan atan2 sinh "
    "cosh tanh asinh acosh atanh erf pow square hypot floor_divide leaky_relu";

constexpr std::string_view undefined_families =
    "empty empty_like empty_strided empty_permuted new_empty new_empty_strided resize resize_as";

// These arguments add a second rounding to an exact operator.
bool rounds_again(Operator op, std::span<const Value> args) {
  const auto differs = [&](std::string_view name, std::string_view plain) {
    const int i = position_of(op, name);
    return i >= 0 && !args.empty() && describe(args[i].raw()) != plain;
  };
  return differs("alpha", "1") || differs("decimals", "0") || differs("rounding_mode", "None");
}

}  // namespace

Accuracy accuracy_of(Operator op, std::span<const Value> args) {
  const std::string_view family = family_of(op);
  if (is_among(family, exact_families) && !rounds_again(op, args)) {
    return Accuracy::exact;
  }
  if (is_among(family, selecting_families) || family.ends_with("_copy")) {
    return Accuracy::selection;
  }
  if (is_among(family, function_families) || position_of(op, "rounding_mode") >= 0) {
    return Accuracy::function;
  }
  if (is_among(family, undefined_families)) {
    return Accuracy::undefined;
  }
  return op.is(KR_OP_POINTWISE) ? Accuracy::formula : Accuracy::accumulation;
}

std::string_view family_of(Operator op) {
  constexpr std::string_view aten = "aten::";
  std::string_view name = op.name().substr(0, op.name().find('.'));
  if (name.starts_with(aten)) {
    name.remove_prefix(aten.size());
    name.remove_suffix(name.ends_with('_') && !name.ends_with("__") ? 1 : 0);
  }
  return name;
}

bool is_among(std::string_view word, std::string_view words) {
  if (word.empty()) {
    return false;
  }
  for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) {
      return true;
    }
  }
  return false;
}

bool is_written(Operator op, const kr_argument& argument) {
  // ATen's schemas for these do not admit that training updates the statistics.
  return (argument.flags & KR_ARGUMENT_WRITTEN) != 0 ||
         (is_among(argument.name, "running_mean running_var") &&
          is_among(family_of(op), "batch_norm native_batch_norm instance_norm"));
}

size_t defined_results(Operator op) {
  return family_of(op).find("embedding_bag") != std::string_view::npos ? 1 : op.results().size();
}

int position_of(Operator op, std::string_view argument) {
  for (size_t i = 0; i < op.arguments().size(); ++i) {
    if (op.arguments()[i]->name == argument) {
      return static_cast<int>(i);
    }
  }
  return -1;
}

}  // namespace keyrail::conform
