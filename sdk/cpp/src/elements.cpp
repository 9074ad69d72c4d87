#include <keyrail/elements.hpp>

#include <keyrail/loop.hpp>

namespace keyrail {
namespace {

Tensor strided(const Tensor& tensor) {
  if (tensor.layout() == KR_LAYOUT_STRIDED) {
    return tensor;
  }
  const kr_backend& backend = tensor.device().backend();
  if (backend.unpack == nullptr) {
    fail(ErrorKind::unsupported, tensor.device(), " cannot unpack layout ", tensor.layout());
  }
  const kr_scope& scope = *api().scope();
  const bool has_stream = Device(scope.stream_device) == tensor.device();
  kr_tensor* unpacked = nullptr;
  check(
      backend.unpack(backend.state, has_stream ? scope.stream : nullptr, tensor.raw(), &unpacked));
  return Tensor::adopt(unpacked);
}

// From the first element to the end of the last.
uint64_t reach_of(const Tensor& tensor) {
  int64_t last = 0;
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    last += (tensor.size(d) - 1) * tensor.stride(d);
  }
  return (last + 1) * tensor.element_size();
}

// Calls `move(strided, packed, nbytes)` for each stretch of a host tensor, in row-major order.
template <class Move>
void pair_up(const Tensor& tensor, std::byte* packed, const Move& move) {
  const auto size = static_cast<int64_t>(tensor.element_size());
  const Loop loop(tensor.sizes(), {tensor.strides()}, Loop::Order::logical);
  const int64_t step = loop.strides(0)[0];
  loop.for_each_run(0, loop.numel(), [&](const Loop::Offsets& offsets, int64_t count) {
    const int64_t length = step == 1 ? count : 1;
    for (int64_t i = 0; i < count; i += length, packed += length * size) {
      move(tensor.bytes() + (offsets[0] + i * step) * size, packed, length * size);
    }
  });
}

int64_t parts_in(DType dtype) { return is_complex(dtype) ? 2 : 1; }

}  // namespace

bool has_elements(const Tensor& tensor) {
  return tensor.raw()->storage != nullptr && tensor.device().has_data();
}

Tensor copy_with_strides(const Tensor& tensor, Device device) {
  if (!has_elements(tensor)) {
    fail(ErrorKind::value, "the tensor ", tensor, " has no elements to read");
  }
  const Tensor source = strided(tensor);
  Tensor copy = Tensor::empty(source.sizes(), source.strides(), source.dtype(), device);
  if (source.numel() > 0) {
    copy.storage().copy_from(source.storage(), reach_of(source), source.byte_offset());
    source.device().synchronize();
    device.synchronize();
  }
  return copy;
}

Tensor flat_elements(const Tensor& tensor) {
  const bool is_readable =
      has_elements(tensor) && tensor.device().is_host() && tensor.layout() == KR_LAYOUT_STRIDED;
  const Tensor source = is_readable ? tensor : copy_with_strides(tensor, Device());
  const int64_t parts = parts_in(source.dtype());
  const DType dtype = real_dtype(source.dtype());
  if (source.is_contiguous() && source.numel() > 0) {
    return Tensor::over(source.storage(), dtype, {source.numel() * parts}, {1},
                        source.storage_offset() * parts);
  }
  Tensor flat = Tensor::empty({source.numel() * parts}, dtype);
  pair_up(source, flat.bytes(), [](const std::byte* from, std::byte* to, size_t nbytes) {
    std::memcpy(to, from, nbytes);
  });
  return flat;
}

void assign_flat_elements(const Tensor& target, const Tensor& flat) {
  if (!target.device().is_host() || !flat.device().is_host() || !flat.is_contiguous() ||
      flat.dtype() != real_dtype(target.dtype()) || flat.nbytes() != target.nbytes()) {
    fail(ErrorKind::value, "the elements ", flat, " do not fit the tensor ", target);
  }
  pair_up(target, flat.bytes(), [](std::byte* to, const std::byte* from, size_t nbytes) {
    std::memcpy(to, from, nbytes);
  });
}

Dims index_at(const Tensor& tensor, int64_t position) {
  position /= parts_in(tensor.dtype());
  Dims index = tensor.sizes();
  for (int64_t d = tensor.dim() - 1; d >= 0; --d) {
    index[d] = position % tensor.size(d);
    position /= tensor.size(d);
  }
  return index;
}

}  // namespace keyrail
