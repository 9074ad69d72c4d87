// Indexing by lists of tensors and masks, as in `x[rows, :, columns]` and `x[x > 0] = 1`.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "indexing/index_tensors.hpp"
#include "rules/overlap.hpp"
#include "rules/requirements.hpp"

#include <keyrail/indexing.hpp>

#include <algorithm>

namespace keyrail::aten {
namespace {

bool is_mask(const Tensor& index) {
  return index.dtype() == DType::boolean || index.dtype() == DType::uint8;
}

bool are_plain(TensorList indices, const Tensor& self) {
  bool plain = true;
  for (const Tensor& index : indices) {
    if (index && (is_mask(index) || !is_plain_index(index, self))) {
      plain = false;
    }
  }
  return plain;
}

// As in `x[mask] = number`, which is good however many elements the mask picks.
bool fills_mask(TensorList indices, const Tensor& values) {
  const auto is_given = [](const Tensor& index) { return static_cast<bool>(index); };
  return values.numel() == 1 && std::count_if(indices.begin(), indices.end(), is_given) == 1 &&
         is_mask(*std::find_if(indices.begin(), indices.end(), is_given));
}

// What `where` would give if it picked one element.
std::vector<Tensor> any_position(const Tensor& mask) {
  const Tensor column = empty({std::min<int64_t>(mask.numel(), 1)}, DType::int64, mask.device());
  std::vector<Tensor> columns(mask.dim(), column);
  return columns;
}

// A mask covers as many dimensions as it has, and becomes one index for each.
std::vector<Tensor> plain_indices(TensorList indices, const Tensor& self, bool needs_count = true) {
  std::vector<Tensor> plain;
  for (const Tensor& index : indices) {
    if (!index || !is_mask(index)) {
      plain.push_back(index ? plain_index(index, self) : index);
      continue;
    }
    const int64_t first = std::ssize(plain);
    if (index.dim() == 0 || first + index.dim() > self.dim() ||
        index.sizes() != self.sizes().subspan(first, index.dim())) {
      fail(ErrorKind::index, "the mask ", index, " does not match the sizes of ", self,
           " from dimension ", first, " on");
    }
    const bool is_read = needs_count || index.device().has_data();
    for (const Tensor& column : is_read ? where(index) : any_position(index)) {
      plain.push_back(plain_index(column, self));
    }
  }
  return plain;
}

void index_shape(Shapes& out, const Tensor& self, TensorList indices) {
  if (!are_plain(indices, self)) {
    out.decline();
    return;
  }
  out.add(IndexSelection(self, indices).sizes, self.dtype());
}

Tensor adapt_index(const Tensor& self, TensorList indices) {
  return index(self, plain_indices(indices, self));
}

// A kernel that read such a tensor could see its own writes, and an index change after its check.
bool overlaps(const Tensor& x, const Tensor& self) {
  return x && overlap_of(x, self) != Overlap::none;
}

bool is_host_number(const Tensor& values, const Tensor& self) {
  return values.dim() == 0 && values.device() != self.device() && values.device().is_host();
}

void index_put_shape(Shapes& out, const Tensor& self, TensorList indices, const Tensor& values,
                     bool accumulate) {
  if (accumulate || !fills_mask(indices, values) || !values.device().is_host()) {
    require_same_dtype("values", values, "self", self);
  }
  check_writable(self);
  const auto shared = [&](const Tensor& x) { return overlaps(x, self); };
  if (!are_plain(indices, self) || is_host_number(values, self) || shared(values) ||
      std::any_of(indices.begin(), indices.end(), shared)) {
    out.decline();
    return;
  }
  require_broadcast_to("values", values, IndexSelection(self, indices).sizes);
}

Tensor adapt_index_put(const Tensor& self, TensorList indices, const Tensor& values,
                       bool accumulate) {
  const auto apart = [&](const Tensor& x) { return overlaps(x, self) ? clone(x) : x; };
  std::vector<Tensor> plain = plain_indices(indices, self, !fills_mask(indices, values));
  std::transform(plain.begin(), plain.end(), plain.begin(), apart);
  if (values.dtype() != self.dtype()) {
    return index_put_(self, plain, full({}, values.item(), self.dtype(), self.device()));
  }
  const Tensor source = is_host_number(values, self) ? values.to(self.device()) : apart(values);
  return index_put_(self, plain, source, accumulate);
}

Tensor put_into_copy(const Tensor& self, TensorList indices, const Tensor& values,
                     bool accumulate) {
  return index_put_(clone(self), indices, values, accumulate);
}

Tensor put_checked(const Tensor& self, TensorList indices, const Tensor& values, bool accumulate,
                   bool /*unsafe*/) {
  return index_put_(self, indices, values, accumulate);
}

// ---- As if the tensor were flat ----

Tensor flat_index(const Tensor& positions) {
  if (positions.dtype() != DType::int64) {
    fail(ErrorKind::type, "index must be int64, got ", positions);
  }
  return flatten(positions);
}

Tensor take_flat(const Tensor& self, const Tensor& positions) {
  return view(index(flatten(self), {flat_index(positions)}), positions.sizes());
}

Tensor put_flat(const Tensor& self, const Tensor& positions, const Tensor& source,
                bool accumulate) {
  if (positions.numel() != source.numel()) {
    fail(ErrorKind::index, "expected an element for each index, got ", source, " for ", positions);
  }
  return reshape(index_put(flatten(self), {flat_index(positions)}, flatten(source), accumulate),
                 self.sizes());
}

// ---- With indices that may be out of range where a mask is false ----

std::vector<Tensor> clamped_indices(TensorList indices, const Tensor& self) {
  std::vector<Tensor> clamped;
  for (const Tensor& index : indices) {
    const int64_t size = self.size(std::ssize(clamped));
    clamped.push_back(index ? clamp(index, Scalar(-size), Scalar(size - 1)) : index);
  }
  return clamped;
}

Tensor index_or_fill(const Tensor& self, const Tensor& mask, TensorList indices, Scalar fill) {
  if (self.numel() == 0) {
    return new_full(self, IndexSelection(self, indices).sizes, fill);
  }
  return masked_fill(index(self, clamped_indices(indices, self)), ~mask, fill);
}

Tensor add_where(const Tensor& self, const Tensor& mask, TensorList indices, const Tensor& values) {
  if (self.numel() == 0) {
    return clone(self);
  }
  return index_put(self, clamped_indices(indices, self), masked_fill(values, ~mask, 0), true);
}

}  // namespace

void declare_advanced_indexing(Declarations& ops) {
  ops.primitive("index.Tensor(Tensor self, Tensor?[] indices) -> Tensor")
      .shape(index_shape)
      .adapter(adapt_index)
      .with_out("Tensor_out");
  ops.primitive(
         "index_put_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) -> "
         "Tensor(a!)")
      .shape(index_put_shape)
      .adapter(adapt_index_put);
  ops.composite(
         "index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> "
         "Tensor",
         put_into_copy)
      .with_out("out");

  // Compilers emit these where they know the indices to be good. Here they are checked all the
  // same.
  ops.alias("_unsafe_index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", "index.Tensor");
  ops.alias(
      "_unsafe_index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> "
      "Tensor",
      "index_put");
  ops.composite(
      "_index_put_impl_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False, "
      "bool unsafe=False) -> Tensor(a!)",
      put_checked);
  ops.composite(
      "_unsafe_masked_index(Tensor self, Tensor mask, Tensor?[] indices, Scalar fill) -> Tensor",
      index_or_fill);
  ops.composite(
      "_unsafe_masked_index_put_accumulate(Tensor self, Tensor mask, Tensor?[] indices, Tensor "
      "values) -> Tensor",
      add_where);

  ops.composite("take(Tensor self, Tensor index) -> Tensor", take_flat).with_out("out");
  ops.composite("put(Tensor self, Tensor index, Tensor source, bool accumulate=False) -> Tensor",
                put_flat)
      .with_inplace()
      .with_out("out");
}

}  // namespace keyrail::aten
