// What is done with the rows of an embedding, beyond looking them up.
#include "declarations.hpp"
#include "indexing/index_tensors.hpp"
#include "nn/element_checks.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// Numbered as in PyTorch.
enum class Pooling : int64_t { sum, mean, max };

// The bags; and for gradients the bag of each index, the sizes, and the rows that the maxima are
// of.
using Bags = std::tuple<Tensor, Tensor, Tensor, Tensor>;

void check_bags(const Tensor& weight, const Tensor& indices, const Tensor& offsets, int64_t mode,
                const Tensor& scales, bool include_last_offset) {
  require_rank("weight", weight, 2);
  require_floating("weight", weight);
  require_rank("indices", indices, 1);
  require_rank("offsets", offsets, 1);
  require_sizes("per_sample_weights", scales, indices.sizes());
  require_same_dtype("per_sample_weights", scales, "weight", weight);
  if (mode < 0 || mode > 2 || (scales && Pooling{mode} != Pooling::sum)) {
    fail(ErrorKind::value, "mode must be 0 (sum), 1 (mean) or 2 (max), and 0 with ",
         "per_sample_weights, got ", mode);
  }
  if (include_last_offset && offsets.numel() == 0) {
    fail(ErrorKind::value, "include_last_offset needs at least one offset");
  }
}

// For each of `count` indices, the number of the last offset that is not beyond it.
Tensor bags_of(const Tensor& offsets, int64_t count) {
  const Tensor first = slice(offsets, 0, 0, 1);
  const Tensor later = slice(offsets, 0, 1);
  require_each(first == 0, first, "the first offset must be 0");
  require_each((later >= slice(offsets, 0, 0, -1)) & (later <= count), later,
               text("each offset must be from the one before it to ", count));
  const Tensor starts = index_add(new_zeros(offsets, {count + 1}), 0, later, ones_like(later));
  return cumsum(narrow(starts, 0, 0, count), 0);
}

// The maximum of each bag's rows, and for each element the index that first gave it. Sorting by
// value and then, stably, by bag puts it at the start of its bag. An empty bag reads added zeros.
std::tuple<Tensor, Tensor> bag_maxima(const Tensor& rows, const Tensor& bags, const Tensor& sizes,
                                      const Tensor& indices) {
  const Tensor by_value = argsort(rows, 0, true);
  const Tensor by_bag = gather(by_value, 0, argsort(index(bags, {by_value}), 0));
  const auto with_row = [](const Tensor& x, Scalar value) {
    return constant_pad_nd(x, {0, 0, 0, 1}, value);
  };
  const Tensor starts = where(sizes > 0, cumsum(sizes, 0) - sizes, indices.numel());
  const Tensor winners = index_select(with_row(by_bag, indices.numel()), 0, starts);
  return {gather(with_row(rows, 0), 0, winners),
          index(constant_pad_nd(indices, {0, 1}), {winners})};
}

Bags pooled_rows(const Tensor& weight, const Tensor& given_indices, const Tensor& given_offsets,
                 bool /*scale_grad_by_freq*/, int64_t mode, bool /*sparse*/, const Tensor& scales,
                 bool include_last_offset, int64_t padding_idx) {
  check_bags(weight, given_indices, given_offsets, mode, scales, include_last_offset);
  const DType index_dtype = promote_types(given_indices.dtype(), given_offsets.dtype());
  check_dtype(index_dtype, dtype_set({DType::int32, DType::int64}));
  const Tensor indices = plain_index(given_indices, weight);
  const Tensor offsets = plain_index(given_offsets, weight);
  const int64_t count = offsets.numel() - (include_last_offset ? 1 : 0);

  // What belongs to no bag goes to one more, which is dropped.
  const Tensor owners = bags_of(offsets, indices.numel());
  const Tensor bags = where(indices == padding_idx, count, owners);
  const auto kept = [&](const Tensor& x, DType dtype) { return narrow(x, 0, 0, count).to(dtype); };
  const Tensor rows = widened(index_select(weight, 0, indices));
  const Tensor blank = new_zeros(rows, {count + 1, weight.size(1)});

  if (Pooling{mode} == Pooling::sum) {
    const Tensor sums = index_add(blank, 0, bags, scales ? rows * unsqueeze(scales, 1) : rows);
    // PyTorch reports no owners where it has a kernel that needs none.
    const bool has_owners = weight.dtype() == DType::float64 || weight.stride(1) != 1 ||
                            padding_idx >= 0 || (scales && scales.stride(0) != 1);
    return {kept(sums, weight.dtype()),
            (has_owners ? owners : new_empty(owners, {0})).to(index_dtype),
            new_zeros(owners, {count}, index_dtype), new_zeros(owners, {count}, index_dtype)};
  }
  const Tensor sizes = index_add(new_zeros(bags, {count + 1}), 0, bags, ones_like(bags));
  const auto [values, sources] =
      Pooling{mode} == Pooling::max
          ? bag_maxima(rows, bags, sizes, indices)
          : std::tuple(index_add(blank, 0, bags, rows) / unsqueeze(maximum(sizes, 1), 1),
                       clone(sizes));
  return {kept(values, weight.dtype()), owners.to(index_dtype), kept(sizes, index_dtype),
          kept(sources, index_dtype)};
}

// `padding_idx` may count from the end.
Bags with_padding_row(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                      bool scale_grad_by_freq, int64_t mode, bool sparse, const Tensor& scales,
                      bool include_last_offset, std::optional<int64_t> padding_idx) {
  const int64_t rows = weight.size(0);
  if (padding_idx && (*padding_idx < -rows || *padding_idx >= rows)) {
    fail(ErrorKind::value, "padding_idx must be a row of ", weight, ", got ", *padding_idx);
  }
  return _embedding_bag(weight, indices, offsets, scale_grad_by_freq, mode, sparse, scales,
                        include_last_offset, padding_idx ? (*padding_idx + rows) % rows : -1);
}

Bags without_padding_row(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                         bool scale_grad_by_freq, int64_t mode, bool sparse, const Tensor& scales,
                         bool include_last_offset) {
  return _embedding_bag(weight, indices, offsets, scale_grad_by_freq, mode, sparse, scales,
                        include_last_offset);
}

// Scales down those of the named rows whose norm is above the limit.
Tensor limit_norms(const Tensor& self, const Tensor& indices, double max_norm, double norm_type) {
  require_rank("self", self, 2);
  check_dtype(indices.dtype(), dtype_set({DType::int32, DType::int64}));
  const Tensor rows = index(self, {indices});
  const Tensor norms = linalg_vector_norm(rows, norm_type, {-1}, true);
  const Tensor scales = where(norms > max_norm, max_norm / (widened(norms) + 1e-7), 1);
  return index_put_(self, {indices}, rows * scales.to(self.dtype()));
}

Tensor with_limited_norms(const Tensor& self, const Tensor& indices, double max_norm,
                          double norm_type) {
  return embedding_renorm_(clone(self), indices, max_norm, norm_type);
}

// With -1 classes, the largest element says how many there are.
Tensor indicators(const Tensor& self, int64_t num_classes) {
  check_dtype(self.dtype(), dtype_set({DType::int64}));
  if (num_classes < -1 || (self.numel() == 0 && num_classes < 1)) {
    fail(ErrorKind::value, "num_classes must be positive, or -1 unless self is empty, got ",
         num_classes, " for ", self);
  }
  const int64_t count = num_classes == -1 ? max(self).item().to<int64_t>() + 1 : num_classes;
  require_each((self >= 0) & (self < count), self,
               text("each class must be at least 0 and less than ", count));
  return (unsqueeze(self, -1) == arange(count, DType::int64, self.device())).to(DType::int64);
}

}  // namespace

void declare_embedding_bag(Declarations& ops) {
  ops.composite(
         "_embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool "
         "scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? "
         "per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1) -> (Tensor, "
         "Tensor, Tensor, Tensor)",
         pooled_rows)
      .with_out("out", {"out0", "out1", "out2", "out3"});
  ops.alias(
      "_embedding_bag_forward_only(Tensor weight, Tensor indices, Tensor offsets, bool "
      "scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? per_sample_weights=None, "
      "bool include_last_offset=False, int padding_idx=-1) -> (Tensor, Tensor, Tensor, Tensor)",
      "_embedding_bag");
  ops.composite(
      "embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, "
      "int mode=0, bool sparse=False, Tensor? per_sample_weights=None, bool "
      "include_last_offset=False) -> (Tensor, Tensor, Tensor, Tensor)",
      without_padding_row);
  ops.composite(
      "embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor offsets, bool "
      "scale_grad_by_freq, int mode, bool sparse, Tensor? per_sample_weights, bool "
      "include_last_offset, int? padding_idx) -> (Tensor, Tensor, Tensor, Tensor)",
      with_padding_row);

  ops.composite(
      "embedding_renorm_(Tensor(a!) self, Tensor indices, float max_norm, float norm_type) -> "
      "Tensor(a!)",
      limit_norms);
  ops.composite(
      "embedding_renorm(Tensor self, Tensor indices, float max_norm, float norm_type) -> Tensor",
      with_limited_norms);
  ops.composite("one_hot(Tensor self, int num_classes=-1) -> Tensor", indicators).data_dependent();
}

}  // namespace keyrail::aten
