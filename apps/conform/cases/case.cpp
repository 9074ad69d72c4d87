#include "cases/case.hpp"

#include "cases/from_schema.hpp"
#include "cases/layout.hpp"
#include "cases/recipes/recipes.hpp"

#include <keyrail/call_text.hpp>
#include <keyrail/each_tensor.hpp>

#include <map>

namespace keyrail::conform {
namespace {

// The results of these depend on where the elements lie, or they refuse most strides.
constexpr std::string_view layout_families =
    "as_strided as_strided_copy as_strided_scatter resize resize_as view view_as view_copy "
    "_unsafe_view view_as_complex view_as_complex_copy sym_stride sym_storage_offset "
    "sym_is_contiguous";

// The results of these, or the work for them, grow as a power of the inputs.
constexpr std::string_view growing_families =
    "block_diag cartesian_prod combinations corrcoef cov diag diag_embed diagflat isin kron "
    "linalg_vander meshgrid pdist _pdist_forward repeat tile vander";

// The first tensor has the variation's layout. Kernels have fast paths for operands that are laid
// out alike, so each of the others is as likely to share it as not.
Layout layout_for(Draft& draft, const kr_argument& argument, bool is_first) {
  const bool is_output = is_written(draft.op, argument);
  Layout layout = draft.variation.layout;
  if (is_among(family_of(draft.op), layout_families)) {
    return Layout::plain;
  }
  if (!is_first && layout != Layout::plain && draft.random.flip()) {
    layout = static_cast<Layout>(draft.random.between(1, static_cast<int64_t>(Layout::expanded)));
  }
  if (layout == Layout::expanded && (is_output || draft.needs_distinct_elements)) {
    return Layout::stepped;
  }
  return layout == Layout::plain && is_output && !draft.is_timed() ? Layout::offset : layout;
}

// An `out=` tensor with no elements takes the sizes of the result.
void size_out_tensors(Draft& draft, std::vector<Value>& args) {
  std::optional<Outputs> trial;
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_out(*draft.op.arguments()[i])) {
      if (!trial) {
        trial = run_reference(draft.op, args);
      }
      args[i] = map_tensors(
          (*trial)[draft.op.results().size() + i].raw(),
          [&](const Tensor& sized) { return draft.whole(sized.sizes(), 0, 9, sized.dtype()); });
    }
  }
}

std::vector<Value> finish(Draft& draft) {
  std::vector<Value> args = draft.drawn();
  size_out_tensors(draft, args);

  std::map<const kr_tensor*, Tensor> placed;
  const std::vector<Value> drawn = args;
  for (size_t i = 0; i < args.size(); ++i) {
    args[i] = map_tensors(drawn[i].raw(), [&](const Tensor& tensor) {
      if (!placed.contains(tensor.raw())) {
        const Layout layout = layout_for(draft, *draft.op.arguments()[i], placed.empty());
        placed[tensor.raw()] = lay_out(tensor, layout, draft.random);
      }
      return placed[tensor.raw()];
    });
  }
  return args;
}

std::string describe_placed(const kr_value& value) {
  if (value.kind == KR_KIND_TENSOR_LIST) {
    std::vector<std::string> items;
    items.reserve(value.size);
    for (const Tensor& item : unbox<TensorList>(value)) {
      items.push_back(describe_placed(box(item)));
    }
    return text("[", items, "]");
  }
  std::string shown = describe(value);
  if (value.kind == KR_KIND_TENSOR) {
    const Tensor& tensor = unbox<Tensor>(value);
    shown += tensor.is_contiguous() ? "" : text(" strides ", tensor.strides());
    shown += tensor.storage_offset() == 0 ? "" : text(" offset ", tensor.storage_offset());
  }
  return shown;
}

}  // namespace

Case make_case(Operator op, DType dtype, Variation variation, Random& random) {
  if (variation.size > Size::thin && is_among(family_of(op), growing_families)) {
    variation.size = Size::small;
  }
  const int attempts = variation.size >= Size::large ? 12 : (variation.size > Size::thin ? 24 : 60);
  const Recipe recipe = recipe_for(op);
  std::optional<Error> objection;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Draft draft(op, dtype, variation, random, attempt);
    Case made{op, dtype, variation, {}, {}};
    try {
      if (recipe != nullptr) {
        recipe(draft);
      }
      complete_from_schema(draft);
      made.args = finish(draft);
      if (variation.twist == Twist::bad_index && !draft.has_bad_index) {
        made.variation.twist = Twist::none;
      }
      made.expected = run_reference(op, made.args);
      return made;
    } catch (const Error& error) {
      if (draft.has_bad_index && !made.args.empty() && error.kind() == ErrorKind::index) {
        return made;
      }
      objection = objection.value_or(error);
    }
  }
  throw Error(*objection);
}

Outputs run_reference(Operator op, std::span<const Value> args) {
  std::map<const kr_tensor*, Tensor> copies;
  std::vector<Value> own;
  own.reserve(args.size());
  for (const Value& arg : args) {
    own.push_back(map_tensors(arg.raw(), [&](const Tensor& tensor) {
      Tensor& copy = copies[tensor.raw()];
      return copy = copy ? copy : contiguous_copy(tensor);
    }));
  }
  seed_generator(op);
  const Results results = op.call_boxed(borrow(own));
  Outputs outputs(results.begin(), results.end());
  outputs.insert(outputs.end(), own.begin(), own.end());
  return outputs;
}

void seed_generator(Operator op) {
  if (op.is(KR_OP_RANDOM)) {
    Operator("aten::manual_seed").call<void>(1);
  }
}

std::string call_of(const Case& shown) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < shown.args.size(); ++i) {
    const kr_argument& argument = *shown.op.arguments()[i];
    const kr_value& value = shown.args[i].raw();
    if (!is_default(argument, value) && value.kind != KR_KIND_DEVICE) {
      parts.push_back(text(argument.name, "=", describe_placed(value)));
    }
  }
  const std::string_view twist = name_of(shown.variation.twist);
  return text(shown.op.name(), "(", parts, ")", twist.empty() ? "" : ", ", twist);
}

std::vector<kr_value> borrow(std::span<const Value> values) {
  std::vector<kr_value> raw;
  raw.reserve(values.size());
  for (const Value& value : values) {
    raw.push_back(value.raw());
  }
  return raw;
}

}  // namespace keyrail::conform
