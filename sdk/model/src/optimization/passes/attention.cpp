// softmax(scores) @ value, where the scores are query @ keyᵀ, scaled and masked in any order.
//
// Note [Hidden rows]
// Where a mask hides a whole row, the spellings differ. The operator gives zeros. A plain softmax
// of -inf gives NaN, and a softmax of scores that were all replaced by one number gives an even
// mix. Unless the mask is known to have no such row, calls around the operator keep that result.
#include "arithmetic.hpp"
#include "each_pass.hpp"
#include "evaluation.hpp"
#include "masks.hpp"
#include "views.hpp"

#include <cfloat>
#include <cmath>

namespace keyrail::model {
namespace {

constexpr const char* attention = "aten::scaled_dot_product_attention";
constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_last_dim(const Editor& editor, const TracedCall& call) {
  const int64_t rank = editor.sizes(tensor_at(call, 0)).length();
  return wrap_dim(ints_at(call, 1)[0], rank) == rank - 1;
}

struct Softmax {
  TensorId scores;
  /// Whether it gives zeros for a hidden row.
  bool is_safe;
};

// where(~any(~(scores == -inf), -1), 0, softmax(scores)), as `_safe_softmax` decomposes.
bool zeroes_hidden_rows(const Editor& editor, const TracedCall& where, TensorId scores) {
  TensorId id = tensor_at(where, 0);
  for (const char* op :
       {"aten::logical_not", "aten::any.dim", "aten::logical_not", "aten::eq.Scalar"}) {
    const TracedCall* call = editor.producer(id, op);
    if (call == nullptr ||
        (is(*call, "aten::any.dim") && (!is_last_dim(editor, *call) || number_at(*call, 2) != 1)) ||
        (is(*call, "aten::eq.Scalar") && number_at(*call, 1) != -infinity)) {
      return false;
    }
    id = tensor_at(*call, 0);
  }
  const TracedCall* zeros = editor.producer(tensor_at(where, 1), "aten::full");
  return id == scores && (zeros != nullptr ? number_at(*zeros, 1) : number_at(where, 1)) == 0;
}

// The weights may have no other use, or they would be worked out twice.
std::optional<Softmax> as_softmax(const Editor& editor, TensorId weights) {
  const TracedCall* where = editor.sole_producer(weights, "aten::where.self");
  const TensorId plain = where != nullptr ? tensor_at(*where, 2) : weights;
  const TracedCall* safe = editor.sole_producer(plain, "aten::_safe_softmax");
  const TracedCall* call = safe != nullptr ? safe : editor.sole_producer(plain, "aten::_softmax");
  if (call == nullptr || !is_last_dim(editor, *call) ||
      (where != nullptr && !zeroes_hidden_rows(editor, *where, tensor_at(*call, 0)))) {
    return std::nullopt;
  }
  return Softmax{tensor_at(*call, 0), where != nullptr || safe != nullptr};
}

/// One thing that is done to the scores.
struct Masking {
  /// Added to them, or else the condition of a replacement.
  TensorId tensor;
  /// The product of the factors that come after it.
  double factor;
  /// What replaces the scores where the condition is `hides_if`.
  std::optional<double> replacement = {};
  bool hides_if = true;
};

class Scores {
 public:
  Scores(Editor& editor, TensorId scores) : editor_(editor), shape_(editor.shape(scores)) {
    is_found_ = read(scores, 0);
  }

  bool is_found() const { return is_found_; }
  const std::vector<Masking>& maskings() const { return maskings_; }

  TensorId query = no_tensor;
  TensorId key = no_tensor;
  double scale = 1;

 private:
  static constexpr int deepest = 8;

  TensorId unscaled(TensorId id) {
    while (const std::optional<Applied> scaled = as_scaled(editor_.producer(id))) {
      if (editor_.dtype(scaled->tensor) != shape_.dtype()) {
        break;
      }
      scale *= scaled->number;
      id = scaled->tensor;
    }
    return before_copies(editor_, id);
  }

  bool read_product(TensorId left, TensorId right) {
    query = unscaled(left);
    key = unscaled(transposed(editor_, unscaled(right)));
    return true;
  }

  bool read_replacement(const TracedCall& call, size_t condition, size_t kept, size_t number,
                        int depth) {
    const TensorId filler = tensor_at(call, number);
    if (editor_.dtype(tensor_at(call, condition)) != DType::boolean ||
        (filler != no_tensor && editor_.shape(filler).numel() != 1)) {
      return false;
    }
    const std::optional<double> value = uniform_value(editor_, call, number);
    if (!value || !(*value * scale <= hiding_score)) {
      return false;
    }
    const Masking masking{tensor_at(call, condition), scale, value, kept != 1};
    return read_then(masking, tensor_at(call, kept), depth);
  }

  bool read_then(const Masking& masking, TensorId id, int depth) {
    if (masking.tensor == no_tensor || !read(id, depth + 1)) {
      scale = masking.factor;
      return false;
    }
    maskings_.push_back(masking);
    return true;
  }

  bool read_sum(TensorId scores, TensorId mask, int depth) {
    return mask != no_tensor && editor_.dtype(mask) == shape_.dtype() &&
           read_then({mask, scale}, scores, depth);
  }

  // The scores themselves have further uses if they go through a safe softmax.
  bool read(TensorId id, int depth) {
    const TracedCall* call = editor_.producer(id);
    if (call == nullptr || depth > deepest || editor_.uses(id) > (depth == 0 ? 2 : 1) ||
        editor_.dtype(id) != shape_.dtype() || editor_.sizes(id) != shape_.sizes()) {
      return false;
    }
    if (const std::optional<Applied> scaled = as_scaled(call)) {
      scale *= scaled->number;
      return scaled->number > 0 && read(scaled->tensor, depth + 1);
    }
    if (is(*call, "aten::matmul")) {
      return read_product(tensor_at(*call, 0), tensor_at(*call, 1));
    }
    if (is(*call, "aten::baddbmm") && number_at(*call, 3) == 1) {
      maskings_.push_back({tensor_at(*call, 0), scale});
      scale *= *number_at(*call, 4);
      return read_product(tensor_at(*call, 1), tensor_at(*call, 2));
    }
    if (is_plain_sum(*call)) {
      return read_sum(tensor_at(*call, 0), tensor_at(*call, 1), depth) ||
             read_sum(tensor_at(*call, 1), tensor_at(*call, 0), depth);
    }
    if (is_any(*call, {"aten::masked_fill.Scalar", "aten::masked_fill.Tensor"})) {
      return read_replacement(*call, 1, 0, 2, depth);
    }
    return is_where(*call) &&
           (read_replacement(*call, 0, 1, 2, depth) || read_replacement(*call, 0, 2, 1, depth));
  }

  Editor& editor_;
  Tensor shape_;
  bool is_found_ = false;
  /// In the order in which they were applied.
  std::vector<Masking> maskings_;
};

// One tensor to add to the scaled scores.
TensorId joined_mask(Editor& editor, const std::vector<Masking>& maskings, DType dtype) {
  TensorId mask = no_tensor;
  for (const Masking& masking : maskings) {
    if (masking.replacement) {
      mask = mask != no_tensor ? mask : editor.emit("aten::full", {IntList(), 0, dtype});
      const Argument hidden = *masking.replacement * masking.factor;
      mask = masking.hides_if ? editor.emit("aten::where.self", {masking.tensor, hidden, mask})
                              : editor.emit("aten::where.self", {masking.tensor, mask, hidden});
    } else {
      const TensorId term = masking.factor == 1
                                ? masking.tensor
                                : editor.emit("aten::mul.Tensor", {masking.tensor, masking.factor});
      mask = mask != no_tensor ? editor.emit("aten::add.Tensor", {mask, term}) : term;
    }
  }
  return mask;
}

// With equal scores, a row whose scores were all replaced gets its even mix.
TensorId with_hidden_queries_zeroed(Editor& editor, TensorId query, const Masking& masking) {
  const TensorId seen =
      masking.hides_if ? editor.emit("aten::logical_not", {masking.tensor}) : masking.tensor;
  const TensorId sees_any = editor.emit("aten::any.dim", {seen, -1, true});
  return editor.emit("aten::mul.Tensor",
                     {query, editor.emit("aten::to.dtype", {sees_any, editor.dtype(query)})});
}

// Whether the mask only picks between two finite numbers, as a padding mask often does.
bool is_finite(const Editor& editor, TensorId mask) {
  const TracedCall* where = editor.producer(mask);
  const double most = editor.dtype(mask) == DType::float32 ? FLT_MAX : DBL_MAX;
  const auto is_finite_at = [&](size_t position) {
    return std::abs(uniform_value(editor, *where, position).value_or(infinity)) <= most;
  };
  return where != nullptr && is_where(*where) && is_finite_at(1) && is_finite_at(2);
}

// -inf times 0 is NaN, and any other greatest value times 0 adds nothing.
TensorId with_hidden_rows_spoiled(Editor& editor, TensorId result, TensorId mask) {
  const TensorId greatest = editor.emit("aten::amax", {mask, IntList{-1}, true});
  return editor.emit("aten::add.Tensor",
                     {result, editor.emit("aten::mul.Tensor", {greatest, 0.0})});
}

TensorId with_four_dims(Editor& editor, TensorId id) {
  Dims sizes(editor.sizes(id));
  while (sizes.size() < 4) {
    sizes.insert(0, 1);
  }
  return reshaped(editor, id, sizes);
}

TensorId recognize(Editor& editor, const TracedCall& call, Masks& masks) {
  const TensorId value = before_copies(editor, tensor_at(call, 1));
  const IntList sizes = editor.sizes(result_of(call));
  const DType dtype = editor.dtype(value);
  const std::optional<Softmax> softmax = as_softmax(editor, tensor_at(call, 0));
  if (!softmax || sizes.size() < 2 || sizes.size() > 4 || !is_wide_float(dtype) ||
      editor.dtype(softmax->scores) != dtype || editor.shape(softmax->scores).numel() == 0 ||
      (editor.uses(softmax->scores) > 1 && !softmax->is_safe) ||
      !editor.has_kernel(attention, dtype)) {
    return no_tensor;
  }
  const Scores scores(editor, softmax->scores);
  const auto has_whole_batch = [&](TensorId id) {
    const IntList own = editor.sizes(id);
    return own.size() == sizes.size() && std::equal(own.begin(), own.end() - 2, sizes.begin());
  };
  if (!scores.is_found() ||
      !std::ranges::all_of(std::array{scores.query, scores.key, value}, has_whole_batch)) {
    return no_tensor;
  }

  const TensorId mask = joined_mask(editor, scores.maskings(), dtype);
  const IntList plane = editor.sizes(softmax->scores).last(2);
  const std::optional<MaskFacts> facts = masks.read(editor, mask, plane[0], plane[1]);
  const bool may_hide_row = mask != no_tensor && (!facts || facts->has_hidden_row);
  TensorId query = scores.query;
  for (const Masking& masking : scores.maskings()) {
    if (may_hide_row && masking.replacement && std::isfinite(*masking.replacement)) {
      query = with_hidden_queries_zeroed(editor, query, masking);
    }
  }
  const TensorId attended =
      editor.emit(attention, {with_four_dims(editor, query), with_four_dims(editor, scores.key),
                              with_four_dims(editor, value), mask, 0.0, false, scores.scale});
  const TensorId result = reshaped(editor, attended, sizes);
  const bool may_be_nan = may_hide_row && !softmax->is_safe && !is_finite(editor, mask);
  return may_be_nan ? with_hidden_rows_spoiled(editor, result, mask) : result;
}

}  // namespace

void recognize_attention(Trace& trace) {
  Masks masks;
  rewrite(trace, [&](Editor& editor, const TracedCall& call) {
    return is(call, "aten::matmul") ? recognize(editor, call, masks) : no_tensor;
  });
}

}  // namespace keyrail::model
