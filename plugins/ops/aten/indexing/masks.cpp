// Finding, reading and writing the elements at which a mask is true.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "rules/conforming.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

Dims masked_sizes(const Tensor& self, const Tensor& mask) {
  if (mask.dtype() != DType::boolean) {
    fail(ErrorKind::type, "mask must be bool, got ", mask);
  }
  return broadcast_sizes(self.sizes(), mask.sizes());
}

Tensor select_where(const Tensor& self, const Tensor& mask) {
  const Dims sizes = masked_sizes(self, mask);
  return index(flatten(expand(self, sizes)), {flatten(expand(mask, sizes))});
}

// The n-th true element gets the n-th of `source`.
Tensor scatter_where(const Tensor& self, const Tensor& mask, const Tensor& source) {
  const Dims sizes = masked_sizes(self, mask);
  require_same_dtype("source", source, "self", self);
  const Tensor so_far = cumsum(flatten(expand(mask, sizes)), 0);
  const bool is_readable = mask.device().has_data() && so_far.numel() > 0;
  const int64_t needed = is_readable ? select(so_far, 0, -1).item().to<int64_t>() : 0;
  if (needed > source.numel()) {
    fail(ErrorKind::value, "the mask has ", needed, " true elements, more than ", source, " holds");
  }
  if (source.numel() == 0) {
    return expand_copy(self, sizes);
  }
  const Tensor values = index_select(flatten(source), 0, maximum(so_far - 1, 0));
  return where(mask, view(values, sizes), self).contiguous();
}

std::vector<Tensor> coordinates_where(const Tensor& condition) {
  return unbind(nonzero(with_a_dimension(condition)), 1);
}

// The n-th true element is the first at which their count reaches n.
Tensor first_coordinates(const Tensor& self, int64_t count, int64_t fill_value) {
  if (count < 0) {
    fail(ErrorKind::value, "size cannot be negative, got ", count);
  }
  Tensor result = full({count, self.dim()}, fill_value, DType::int64, self.device());
  const Tensor places =
      searchsorted(cumsum(flatten(self != 0), 0), arange(count, DType::int64, self.device()) + 1);
  const Dims strides = contiguous_strides(self.sizes());
  for (int64_t d = 0; d < self.dim() && self.numel() > 0; ++d) {
    copy_(select(result, 1, d), where(places < self.numel(),
                                      floor_divide(places, strides[d]) % self.size(d), fill_value));
  }
  return result;
}

}  // namespace

void declare_masks(Declarations& ops) {
  ops.primitive("nonzero(Tensor self) -> Tensor").data_dependent().with_out("out");
  ops.alias("argwhere(Tensor self) -> Tensor", "nonzero");
  ops.composite("nonzero_numpy(Tensor self) -> Tensor[]", coordinates_where).data_dependent();
  ops.composite("where(Tensor condition) -> Tensor[]", coordinates_where).data_dependent();
  ops.composite("nonzero_static(Tensor self, *, SymInt size, int fill_value=-1) -> Tensor",
                first_coordinates)
      .with_out("out");
  ops.composite("masked_select(Tensor self, Tensor mask) -> Tensor", select_where)
      .data_dependent()
      .with_out("out");
  ops.composite("masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor", scatter_where)
      .with_inplace()
      .with_out("out");
}

}  // namespace keyrail::aten
