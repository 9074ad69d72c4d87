// Operators that read a tensor's shape, or its only element.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "rules/geometry.hpp"

namespace keyrail::aten {
namespace {

int64_t size_along(const Tensor& x, int64_t dim) { return x.size(existing_dim(x, dim)); }
int64_t stride_along(const Tensor& x, int64_t dim) { return x.stride(existing_dim(x, dim)); }

std::vector<int64_t> all_sizes(const Tensor& x) { return {x.sizes().begin(), x.sizes().end()}; }
int64_t element_count(const Tensor& x) { return x.numel(); }
int64_t offset_of(const Tensor& x) { return x.storage_offset(); }

bool is_in_format(const Tensor& x, MemoryFormat format) {
  if (format != MemoryFormat::channels_last && format != MemoryFormat::channels_last_3d) {
    return x.is_contiguous();
  }
  return x.dim() == (format == MemoryFormat::channels_last ? 4 : 5) &&
         has_strides(x, strides_in_format(x.sizes(), format));
}

Scalar only_element(const Tensor& x) {
  if (x.numel() != 1) {
    fail(ErrorKind::value, "expected a tensor of one element, got ", x);
  }
  if (is_complex(x.dtype())) {
    fail(ErrorKind::unsupported, "no Scalar is complex; read real() and imag() of ", x);
  }
  const Tensor on_host = x.device().is_host() ? x : host_mirror(x);
  if (x.dtype() == DType::boolean) {
    // A view of another dtype may hold any byte.
    return *reinterpret_cast<const std::byte*>(on_host.data<bool>()) != std::byte{0};
  }
  return visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) {
    using Number = std::conditional_t<std::is_class_v<T>, float, T>;
    return Scalar(static_cast<Number>(*on_host.data<T>()));
  });
}

bool is_nonzero(const Tensor& x) { return _local_scalar_dense(x).to<bool>(); }

}  // namespace

void declare_properties(Declarations& ops) {
  ops.any_device("sym_size.int(Tensor self, int dim) -> SymInt", size_along);
  ops.any_device("sym_size(Tensor self) -> SymInt[]", all_sizes);
  ops.any_device("sym_stride.int(Tensor self, int dim) -> SymInt", stride_along);
  ops.any_device("sym_numel(Tensor self) -> SymInt", element_count);
  ops.any_device("sym_storage_offset(Tensor self) -> SymInt", offset_of);
  ops.any_device("sym_is_contiguous(Tensor self, MemoryFormat memory_format=0) -> SymBool",
                 is_in_format);

  ops.any_device("_local_scalar_dense(Tensor self) -> Scalar", only_element).data_dependent();
  ops.alias("item(Tensor self) -> Scalar", "_local_scalar_dense");
  ops.composite("is_nonzero(Tensor self) -> bool", is_nonzero).data_dependent();
}

}  // namespace keyrail::aten
