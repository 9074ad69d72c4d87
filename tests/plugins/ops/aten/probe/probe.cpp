// A third party's operators, which the fallback knows only by their schemas.
#include <keyrail/plugin.hpp>

namespace {

namespace kr = keyrail;
using kr::Tensor;

// How many elements the second starts after the first, or -1 if they are in two storages.
int64_t distance(const Tensor& first, const Tensor& second) {
  return first.raw()->storage == second.raw()->storage
             ? second.storage_offset() - first.storage_offset()
             : -1;
}

Tensor tail(const Tensor& x) {
  return x.restrided({x.numel() - 1}, x.strides(), x.storage_offset() + x.stride(0));
}

void double_each(kr::TensorList vectors) {
  for (const Tensor& x : vectors) {
    for (int64_t i = 0; i < x.numel(); ++i) {
      x.data<float>()[i * x.stride(0)] *= 2;
    }
  }
}

Tensor three_sevens(const Tensor& out) {
  kr::check(kr::api().tensor_assign(out.raw(), Tensor::of<float>({7, 7, 7}).raw()));
  return out;
}

void same_shape(kr::Shapes& out, const Tensor& x) { out.add(x.sizes(), x.dtype()); }

// It reads an element with no operator.
Tensor times_first(const Tensor& x) {
  return kr::Operator("aten::mul.Scalar").call(x, double{x.data<float>()[0]});
}

class Hollow : public kr::Backend {
 public:
  uint32_t flags() const override { return KR_BACKEND_NO_DATA; }
  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t /*nbytes*/) override {
    return nullptr;
  }
  void free(uint32_t /*index*/, kr_stream /*stream*/, void* /*handle*/,
            uint64_t /*nbytes*/) noexcept override {}
  void copy(uint32_t /*index*/, const kr_copy& /*copy*/) override {
    kr::fail(kr::ErrorKind::device, "the hollow device was asked to copy");
  }
};

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  const auto add = [&](const char* schema, auto kernel) {
    plugin.add_operator(schema);
    plugin.kernels("cpu").add(schema, kernel);
  };
  add("probe::distance(Tensor first, Tensor second) -> int", distance);
  add("probe::tail(Tensor(a) self) -> Tensor(a)", tail);
  add("probe::double_each_(Tensor(a!)[] vectors) -> ()", double_each);
  add("probe::three_sevens(Tensor(a!) out) -> Tensor(a!)", three_sevens);
  plugin.add_operator(
      "probe::times_first(Tensor self) -> Tensor",
      {.shape_rule = kr::closure(same_shape), .decomposition = kr::closure(times_first)});
  plugin.add_backend("hollow", std::make_unique<Hollow>());
}
