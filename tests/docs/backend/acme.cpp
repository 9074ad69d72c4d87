// A device whose matrix products come out column by column, in a layout of its own.
#include <keyrail/plugin.hpp>

#include <cstring>

namespace kr = keyrail;

namespace {

constexpr uint32_t by_columns = 1;

float& at(const kr::Tensor& matrix, int64_t row, int64_t column) {
  const int64_t place = matrix.raw()->layout == by_columns
                            ? column * matrix.size(0) + row
                            : row * matrix.stride(0) + column * matrix.stride(1);
  return matrix.data<float>()[place];
}

kr::Tensor packed_matrix(kr::IntList sizes, kr::Device device) {
  const auto storage = kr::Storage::allocate(device, sizes[0] * sizes[1] * sizeof(float));
  return kr::Tensor::in_layout(storage, kr::DType::float32, sizes, by_columns);
}

// It returns a tensor of its own, in place of the one that was allocated for it.
kr::Tensor mm(const kr::Tensor& a, const kr::Tensor& b) {
  kr::Tensor out = packed_matrix({a.size(0), b.size(1)}, a.device());
  for (int64_t row = 0; row < out.size(0); ++row) {
    for (int64_t column = 0; column < out.size(1); ++column) {
      float sum = 0;
      for (int64_t k = 0; k < a.size(1); ++k) {
        sum += at(a, row, k) * at(b, k, column);
      }
      at(out, row, column) = sum;
    }
  }
  return out;
}

class Acme : public kr::Backend {
 public:
  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    return ::operator new(nbytes);
  }
  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t /*nbytes*/) noexcept override {
    ::operator delete(handle);
  }
  void copy(uint32_t /*index*/, const kr_copy& range) override {
    const auto* source = static_cast<std::byte*>(range.source->handle) + range.source_offset;
    auto* target = static_cast<std::byte*>(range.target->handle) + range.target_offset;
    std::memcpy(target, source, range.nbytes);
  }

  kr::Tensor unpack(kr_stream /*stream*/, const kr::Tensor& packed) override {
    kr::Tensor strided = kr::Tensor::empty(packed.sizes(), packed.dtype(), packed.device());
    for (int64_t row = 0; row < packed.size(0); ++row) {
      for (int64_t column = 0; column < packed.size(1); ++column) {
        at(strided, row, column) = at(packed, row, column);
      }
    }
    return strided;
  }
};

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  plugin.add_backend("acme", std::make_unique<Acme>());
  plugin.kernels("acme").add(
      "aten::mm(Tensor self, Tensor mat2) -> Tensor", mm,
      {.dtypes = KR_DTYPE_BIT(KR_FLOAT32), .flags = KR_KERNEL_TAKES_LAYOUTS});
}
