// Exports, decomposed exports, traces and scripts each have their own names for one thing.
#include "each_pass.hpp"
#include "evaluation.hpp"
#include "views.hpp"

#include <cmath>

namespace keyrail::model {
namespace {

using Speller = std::function<TensorId(Editor& editor, const TracedCall& call)>;

// The same first `count` arguments, for another operator.
Speller renamed(const char* op, size_t count) {
  return [op, count](Editor& editor, const TracedCall& call) {
    return editor.emit_list(op, {call.arguments.begin(), call.arguments.begin() + count});
  };
}

TensorId convolution(Editor& editor, const TracedCall& call) {
  const std::vector<Term>& given = call.arguments;
  const IntList kernel = editor.sizes(tensor_at(call, 1)).subspan(2);
  const auto spread = [&](size_t position) {
    const std::vector<int64_t> list = ints_at(call, position);
    return list.size() == 1 ? Dims::filled(kernel.length(), list[0]) : Dims(list);
  };
  const Dims zeros = Dims::filled(kernel.length(), 0);
  const Dims dilation = spread(5);
  Dims padding = given[4].kind == KR_KIND_STRING ? zeros : spread(4);
  for (size_t i = 0;
       given[4].kind == KR_KIND_STRING && string_at(call, 4) == "same" && i < kernel.size(); ++i) {
    const int64_t total = dilation[i] * (kernel[i] - 1);
    if (total % 2 != 0) {
      return no_tensor;
    }
    padding[i] = total / 2;
  }
  const TensorId input = tensor_at(call, 0);
  const bool has_batch = editor.sizes(input).size() == kernel.size() + 2;
  const TensorId result =
      editor.emit("aten::convolution",
                  {has_batch ? input : editor.emit("aten::unsqueeze", {input, 0}), given[1],
                   given[2], spread(3), padding, dilation, false, zeros, given[6]});
  return reshaped(editor, result, editor.sizes(result_of(call)));
}

// `momentum` is the position of that argument, which `eps` follows.
Speller batch_norm(size_t momentum) {
  return [momentum](Editor& editor, const TracedCall& call) {
    const std::vector<Term>& given = call.arguments;
    if (momentum == 6 && number_at(call, 5) != 0) {
      return no_tensor;
    }
    return editor.emit("aten::batch_norm", {given[0], given[1], given[2], given[3], given[4], false,
                                            given[momentum], given[momentum + 1], false});
  };
}

TensorId flash_attention(Editor& editor, const TracedCall& call) {
  const std::vector<Term>& given = call.arguments;
  return editor.emit("aten::scaled_dot_product_attention",
                     {given[0], given[1], given[2], given[5], given[3], given[4], given[6], true});
}

TensorId softmax(Editor& editor, const TracedCall& call) {
  return editor.emit("aten::_softmax", {call.arguments[0], call.arguments[1], false});
}

TensorId global_pooling(Editor& editor, const TracedCall& call) {
  const IntList plane = editor.sizes(result_of(call)).last(2);
  return product(plane) == 1
             ? editor.emit("aten::mean.dim", {call.arguments[0], IntList{-2, -1}, true})
             : no_tensor;
}

TensorId padding(Editor& editor, const TracedCall& call) {
  if (string_at(call, 2) != "constant") {
    return no_tensor;
  }
  return editor.emit("aten::constant_pad_nd",
                     {call.arguments[0], call.arguments[1], number_at(call, 3).value_or(0)});
}

// These read only the sizes of their first argument, so what they give is constant.
Speller filled(const Term& value, size_t position = 0) {
  return [value, position](Editor& editor, const TracedCall& call) {
    const TensorId result = result_of(call);
    return editor.emit("aten::full",
                       {editor.sizes(result), position > 0 ? call.arguments[position] : value,
                        editor.dtype(result)});
  };
}

// Any clamp of floats to numbers becomes `hardtanh`, and takes in one that came just before it.
TensorId clamped(Editor& editor, TensorId x, double low, double high) {
  if (x == no_tensor || !is_floating(editor.dtype(x)) || !(low <= high)) {
    return no_tensor;
  }
  if (const TracedCall* earlier = editor.sole_producer(x, "aten::hardtanh")) {
    const double least = std::max(low, *number_at(*earlier, 1));
    const double most = std::min(high, *number_at(*earlier, 2));
    if (least <= most && *number_at(*earlier, 1) <= *number_at(*earlier, 2)) {
      return editor.emit("aten::hardtanh", {tensor_at(*earlier, 0), least, most});
    }
  }
  return editor.emit("aten::hardtanh", {x, low, high});
}

TensorId clamp(Editor& editor, const TracedCall& call) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const TensorId x = tensor_at(call, 0);
  if (is(call, "aten::relu6")) {
    return clamped(editor, x, 0, 6);
  }
  if (call.arguments.size() == 3) {
    return clamped(editor, x, number_at(call, 1).value_or(-infinity),
                   number_at(call, 2).value_or(infinity));
  }
  return is(call, "aten::clamp_min") ? clamped(editor, x, *number_at(call, 1), infinity)
                                     : clamped(editor, x, -infinity, *number_at(call, 1));
}

// A constant with no dimensions becomes a number, and a number goes last where it may.
Speller arithmetic(const char* op) {
  return [op](Editor& editor, const TracedCall& call) {
    std::vector<Term> arguments = call.arguments;
    const DType dtype = editor.dtype(result_of(call));
    bool is_changed = !is(call, op);
    for (size_t i = 2; i-- > 0 && (dtype == DType::float32 || dtype == DType::float64);) {
      const TensorId id = tensor_at(call, i);
      const Term& other = arguments[1 - i];
      if (editor.is_constant(id) && editor.sizes(id).empty() && other.is_tensor() &&
          editor.dtype(other.tensor()) == dtype && !editor.is_constant(other.tensor())) {
        if (const std::optional<double> number = uniform_value(editor, call, i)) {
          arguments[i] = Term::constant(*number);
          is_changed = true;
        }
      }
    }
    const std::string_view name = op;
    const bool commutes =
        name == "aten::mul.Tensor" || (name == "aten::add.Tensor" && number_at(call, 2) == 1);
    if (commutes && arguments[1].is_tensor() &&
        (!arguments[0].is_tensor() || (editor.is_constant(arguments[0].tensor()) &&
                                       !editor.is_constant(arguments[1].tensor())))) {
      std::swap(arguments[0], arguments[1]);
      is_changed = true;
    }
    return is_changed ? editor.emit_list(op, std::move(arguments)) : no_tensor;
  };
}

const std::unordered_map<std::string_view, Speller>& spellers() {
  static const auto* const by_name = new std::unordered_map<std::string_view, Speller>{
      {"aten::conv1d", convolution},
      {"aten::conv1d.padding", convolution},
      {"aten::conv2d", convolution},
      {"aten::conv2d.padding", convolution},
      {"aten::_convolution_mode", convolution},
      {"aten::_convolution", renamed("aten::convolution", 9)},
      {"aten::_convolution.deprecated", renamed("aten::convolution", 9)},
      {"aten::native_batch_norm", batch_norm(6)},
      {"aten::_native_batch_norm_legit_no_training", batch_norm(5)},
      {"aten::_batch_norm_no_update", batch_norm(5)},
      {"aten::layer_norm", renamed("aten::native_layer_norm", 5)},
      {"aten::max_pool2d_with_indices", renamed("aten::max_pool2d", 6)},
      {"aten::adaptive_avg_pool2d", global_pooling},
      {"aten::_adaptive_avg_pool2d", global_pooling},
      {"aten::_scaled_dot_product_flash_attention_for_cpu", flash_attention},
      {"aten::softmax.int", softmax},
      {"aten::pad", padding},
      {"aten::concat", renamed("aten::cat", 2)},
      {"aten::concatenate", renamed("aten::cat", 2)},
      {"aten::mm", renamed("aten::matmul", 2)},
      {"aten::bmm", renamed("aten::matmul", 2)},
      {"aten::linalg_matmul", renamed("aten::matmul", 2)},
      {"aten::zeros_like", filled(Term::constant(0))},
      {"aten::new_zeros", filled(Term::constant(0))},
      {"aten::zero", filled(Term::constant(0))},
      {"aten::ones_like", filled(Term::constant(1))},
      {"aten::new_ones", filled(Term::constant(1))},
      {"aten::full_like", filled({}, 1)},
      {"aten::fill.Scalar", filled({}, 1)},
      {"aten::new_full", filled({}, 2)},
      {"aten::relu6", clamp},
      {"aten::clamp", clamp},
      {"aten::clip", clamp},
      {"aten::clamp_min", clamp},
      {"aten::clamp_max", clamp},
      {"aten::add.Tensor", arithmetic("aten::add.Tensor")},
      {"aten::add.Scalar", arithmetic("aten::add.Tensor")},
      {"aten::sub.Tensor", arithmetic("aten::sub.Tensor")},
      {"aten::sub.Scalar", arithmetic("aten::sub.Tensor")},
      {"aten::mul.Tensor", arithmetic("aten::mul.Tensor")},
      {"aten::mul.Scalar", arithmetic("aten::mul.Tensor")},
      {"aten::multiply.Tensor", arithmetic("aten::mul.Tensor")},
      {"aten::div.Tensor", arithmetic("aten::div.Tensor")},
      {"aten::div.Scalar", arithmetic("aten::div.Tensor")},
      {"aten::true_divide.Tensor", arithmetic("aten::div.Tensor")},
  };
  return *by_name;
}

}  // namespace

// The editor refuses a spelling whose dtype differs, or that lacks a result which is used.
void unify_spellings(Trace& trace) {
  rewrite(trace, [](Editor& editor, const TracedCall& call) {
    const auto found = spellers().find(call.op.name());
    return found != spellers().end() ? found->second(editor, call) : no_tensor;
  });
}

}  // namespace keyrail::model
