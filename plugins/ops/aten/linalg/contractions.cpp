// Sums of products over labelled dimensions: einsum, and tensordot and inner as cases of it.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <algorithm>
#include <array>
#include <bitset>

namespace keyrail::aten {
namespace {

// A letter's label is its character. The dimensions of an ellipsis follow, from the last backwards.
constexpr int64_t first_unnamed = 128;
constexpr size_t label_count = first_unnamed + KR_MAX_DIMS;
using LabelSet = std::bitset<label_count>;

LabelSet set_of(IntList labels) {
  LabelSet set;
  for (const int64_t label : labels) {
    set.set(label);
  }
  return set;
}

int64_t position_of(int64_t label, IntList labels) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

// A tensor with a label for each dimension.
struct Factor {
  Tensor tensor;
  Dims labels;

  Dims labels_in(const LabelSet& set) const {
    Dims found;
    for (const int64_t label : labels) {
      if (set[label]) {
        found.push_back(label);
      }
    }
    return found;
  }

  Dims dims_of(IntList wanted) const {
    Dims dims;
    for (const int64_t label : wanted) {
      dims.push_back(position_of(label, labels));
    }
    return dims;
  }

  void sum_all_but(const LabelSet& kept) {
    if (const Dims dims = dims_of(labels_in(~kept)); !dims.empty()) {
      tensor = sum(tensor, dims);
      labels = labels_in(kept);
    }
  }
};

Dims joined(std::initializer_list<IntList> lists) {
  Dims all;
  for (const IntList list : lists) {
    for (const int64_t item : list) {
      all.push_back(item);
    }
  }
  return all;
}

class Contraction {
 public:
  /// Afterwards no factor repeats a label, or has one along which it broadcasts.
  Contraction(std::vector<Factor> factors, IntList result)
      : factors_(std::move(factors)), result_(result) {
    sizes_.fill(1);
    for (Factor& factor : factors_) {
      take_diagonals(factor);
      note_sizes(factor);
    }
    for (Factor& factor : factors_) {
      for (int64_t d = factor.labels.length() - 1; d >= 0; --d) {
        if (factor.tensor.size(d) != sizes_[factor.labels[d]]) {
          factor.tensor = squeeze(factor.tensor, d);
          factor.labels.erase(d);
        }
      }
    }
  }

  /// `path` lists pairs of factors, whose product goes to the end. Without one, the order is from
  /// left to right.
  Tensor result(std::optional<IntList> path = std::nullopt) && {
    for (size_t step = 0; factors_.size() > 1; step += 2) {
      const int64_t i = path ? std::min((*path)[step], (*path)[step + 1]) : 0;
      const int64_t j = path ? std::max((*path)[step], (*path)[step + 1]) : 1;
      if (i < 0 || i == j || j >= std::ssize(factors_)) {
        fail(ErrorKind::value, "the path cannot multiply the operands ", i, " and ", j, " of ",
             factors_.size());
      }
      const Factor left = factors_[i];
      const Factor right = factors_[j];
      factors_.erase(factors_.begin() + j);
      factors_.erase(factors_.begin() + i);
      const Factor both = multiplied(left, right);
      factors_.insert(path ? factors_.end() : factors_.begin(), both);
    }
    Factor& last = factors_[0];
    last.sum_all_but(set_of(result_));
    return permute(last.tensor, last.dims_of(result_));
  }

 private:
  static void take_diagonals(Factor& factor) {
    for (int64_t d = 0; d < factor.labels.length(); ++d) {
      const int64_t first = position_of(factor.labels[d], factor.labels);
      if (first == d) {
        continue;
      }
      if (factor.tensor.size(first) != factor.tensor.size(d)) {
        fail(ErrorKind::value, "the dimensions of ", factor.tensor, " with the subscript ",
             static_cast<char>(factor.labels[d]), " must have one size");
      }
      factor.tensor = movedim(diagonal(factor.tensor, 0, first, d), -1, first);
      factor.labels.erase(d--);
    }
  }

  void note_sizes(const Factor& factor) {
    for (int64_t d = 0; d < factor.labels.length(); ++d) {
      int64_t& size = sizes_[factor.labels[d]];
      if (size == 1) {
        size = factor.tensor.size(d);
      } else if (factor.tensor.size(d) != size && factor.tensor.size(d) != 1) {
        fail(ErrorKind::value, "dimension ", d, " of ", factor.tensor,
             " does not broadcast with the size ", size, " that it has in an earlier operand");
      }
    }
  }

  Dims sizes_of(IntList labels) const {
    Dims sizes;
    for (const int64_t label : labels) {
      sizes.push_back(sizes_[label]);
    }
    return sizes;
  }

  Tensor as_matrices(const Factor& factor, IntList batch, IntList rows, IntList columns) const {
    return reshape(permute(factor.tensor, factor.dims_of(joined({batch, rows, columns}))),
                   {product(sizes_of(batch)), product(sizes_of(rows)), product(sizes_of(columns))});
  }

  // Sums over every label that neither the result nor a remaining factor has.
  Factor multiplied(Factor left, Factor right) const {
    LabelSet kept = set_of(result_);
    for (const Factor& factor : factors_) {
      kept |= set_of(factor.labels);
    }
    const LabelSet shared = set_of(left.labels) & set_of(right.labels);
    left.sum_all_but(kept | shared);
    right.sum_all_but(kept | shared);
    // Those sums widen integers to int64.
    if (is_integer(left.tensor.dtype()) && is_integer(right.tensor.dtype())) {
      const DType dtype = promote_types(left.tensor.dtype(), right.tensor.dtype());
      left.tensor = left.tensor.to(dtype);
      right.tensor = right.tensor.to(dtype);
    }

    const Dims batch = left.labels_in(shared & kept);
    const Dims inner = left.labels_in(shared & ~kept);
    const Dims rows = left.labels_in(~shared);
    const Dims columns = right.labels_in(~shared);
    const Tensor a = as_matrices(left, batch, rows, inner);
    const Tensor b = as_matrices(right, batch, inner, columns);
    const Dims labels = joined({batch, rows, columns});
    return {reshape(a.size(2) == 1 ? a * b : bmm(a, b), sizes_of(labels)), labels};
  }

  std::vector<Factor> factors_;
  Dims result_;
  std::array<int64_t, label_count> sizes_;
};

// ---- einsum ----

// One operand's part of an equation, or the result's.
struct Subscripts {
  explicit Subscripts(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
        letters.push_back(c);
      } else if (!ellipsis_at && text.substr(at).starts_with("...")) {
        ellipsis_at = letters.size();
        at += 2;
      } else if (c != ' ') {
        fail(ErrorKind::value, "subscripts are letters and at most one ellipsis, got \"",
             printable(text), '"');
      }
    }
  }

  Dims labels(int64_t unnamed) const {
    Dims all = letters;
    for (int64_t i = 0; ellipsis_at && i < unnamed; ++i) {
      all.insert(*ellipsis_at, first_unnamed + i);
    }
    return all;
  }

  Dims letters;
  std::optional<size_t> ellipsis_at;
};

std::vector<Factor> labelled(std::string_view inputs, TensorList tensors) {
  const int64_t count = std::count(inputs.begin(), inputs.end(), ',') + 1;
  if (count != tensors.length()) {
    fail(ErrorKind::value, "the subscripts \"", printable(inputs), "\" are for ", count,
         " operands, got ", tensors.size());
  }
  std::vector<Factor> factors;
  for (const Tensor& tensor : tensors) {
    const std::string_view text = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(text.size() + 1, inputs.size()));
    const Subscripts subscripts(text);
    factors.push_back({tensor, subscripts.labels(tensor.dim() - subscripts.letters.length())});
    if (factors.back().labels.length() != tensor.dim()) {
      fail(ErrorKind::value, "the subscripts \"", text, "\" do not fit the dimensions of ", tensor);
    }
  }
  return factors;
}

// Unless it is given, the result has the ellipsis and then the letters that occur once, in order.
Dims result_labels(std::optional<std::string_view> given, const std::vector<Factor>& factors) {
  std::array<int64_t, label_count> uses{};
  for (const Factor& factor : factors) {
    for (const int64_t label : factor.labels) {
      ++uses[label];
    }
  }
  const int64_t unnamed =
      std::count_if(uses.begin() + first_unnamed, uses.end(), [](int64_t n) { return n > 0; });
  Dims labels = Subscripts(given.value_or("...")).labels(unnamed);
  for (int64_t letter = 0; !given && letter < first_unnamed; ++letter) {
    if (uses[letter] == 1) {
      labels.push_back(letter);
    }
  }
  for (const int64_t label : labels) {
    if (std::exchange(uses[label], 0) == 0) {
      fail(ErrorKind::value, "the result's subscript ", static_cast<char>(label),
           " is repeated, or is no operand's");
    }
  }
  return labels;
}

Tensor by_equation(std::string_view equation, TensorList tensors, std::optional<IntList> path) {
  const size_t arrow = equation.find("->");
  std::vector<Factor> factors = labelled(equation.substr(0, arrow), tensors);
  const Dims result = result_labels(
      arrow == std::string_view::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)),
      factors);
  if (path && tensors.size() > 1 && path->size() != 2 * (tensors.size() - 1)) {
    fail(ErrorKind::value, "a path for ", tensors.size(), " operands has ", tensors.size() - 1,
         " pairs, got ", *path);
  }
  return Contraction(std::move(factors), result).result(path);
}

// ---- By lists of dimensions ----

Tensor over_dims(const Tensor& x, const Tensor& y, IntList x_dims, IntList y_dims) {
  require_same_dtype("other", y, "self", x);
  if (x_dims.size() != y_dims.size()) {
    fail(ErrorKind::value, "the lists of dimensions ", x_dims, " and ", y_dims,
         " differ in length");
  }
  dim_mask(x_dims, x.dim());
  dim_mask(y_dims, y.dim());
  Factor left{x, {}};
  Factor right{y, {}};
  for (int64_t d = 0; d < x.dim() + y.dim(); ++d) {
    (d < x.dim() ? left : right).labels.push_back(d);
  }
  LabelSet summed;
  for (size_t i = 0; i < x_dims.size(); ++i) {
    const int64_t label = existing_dim(x, x_dims[i]);
    right.labels[existing_dim(y, y_dims[i])] = label;
    summed.set(label);
  }
  const Dims result = joined({left.labels_in(~summed), right.labels_in(~summed)});
  return Contraction({left, right}, result).result().to(x.dtype());
}

Tensor over_last_dims(const Tensor& x, const Tensor& y) {
  if (x.dim() == 0 || y.dim() == 0) {
    return x * y;
  }
  if (x.size(-1) != y.size(-1)) {
    fail(ErrorKind::value, "the last dimensions of ", x, " and ", y, " differ in size");
  }
  return tensordot(x, y, {-1}, {-1});
}

}  // namespace

void declare_contractions(Declarations& ops) {
  ops.composite("einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor",
                by_equation);
  ops.composite("tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor",
                over_dims)
      .with_out("out");
  ops.composite("inner(Tensor self, Tensor other) -> Tensor", over_last_dims).with_out("out");
}

}  // namespace keyrail::aten
