// A plugin that registers one of everything.
#include <keyrail/backend.hpp>
#include <keyrail/call.hpp>
#include <keyrail/closure.hpp>
#include <keyrail/kernels.hpp>
#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/subclass.hpp>

#include <cstring>

namespace kr = keyrail;

namespace {

constexpr uint32_t negated = 7;

// Its work is done as it is queued, so a stream or an event is only a token.
class Veteran : public kr::AsyncBackend {
 public:
  uint32_t flags() const override { return KR_BACKEND_POINTERS; }
  uint32_t device_count() const override { return 2; }
  kr::DeviceInfo describe(uint32_t /*index*/) override {
    return {.description = "An old hand", .memory_bytes = 640};
  }
  const void* extension(std::string_view name) noexcept override {
    return name == "veteran" ? this : nullptr;
  }

  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    return ::operator new(nbytes);
  }
  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t /*nbytes*/) noexcept override {
    ::operator delete(handle);
  }
  void copy(uint32_t /*index*/, const kr_copy& range) override {
    std::memcpy(static_cast<std::byte*>(range.target->handle) + range.target_offset,
                static_cast<std::byte*>(range.source->handle) + range.source_offset, range.nbytes);
  }
  kr::Tensor unpack(kr_stream /*stream*/, const kr::Tensor& packed) override {
    kr::Tensor strided = kr::Tensor::empty(packed.sizes(), packed.dtype(), packed.device());
    *strided.data<float>() = -*packed.data<float>();
    return strided;
  }

  void stream_wait(uint32_t /*index*/, kr_stream /*stream*/) override {}
  kr_stream stream_create(uint32_t /*index*/) override { return reinterpret_cast<kr_stream>(this); }
  void stream_destroy(uint32_t /*index*/, kr_stream /*stream*/) noexcept override {}
  kr_event event_record(uint32_t /*index*/, kr_stream /*stream*/) override {
    return reinterpret_cast<kr_event>(this);
  }
  void event_await(uint32_t /*index*/, kr_stream /*stream*/, kr_event /*event*/) override {}
  void event_destroy(uint32_t /*index*/, kr_event /*event*/) noexcept override {}
};

// ---- veteran::scale, on tensors of one element ----

constexpr const char* scale_schema = "veteran::scale(Tensor self, float by) -> Tensor";

void scale_shape(kr::Shapes& out, const kr::Tensor& x, double /*by*/) {
  if (x.dtype() == kr::DType::float32) {
    out.add(x.sizes(), x.dtype());
  } else {
    out.decline();
  }
}

kr::Tensor scale_as_floats(const kr::Call& call, const kr::Tensor& x, double by) {
  return call.op().call(x.to(kr::DType::float32), by);
}

std::unique_ptr<float> factor_of(const kr::Tensor& /*out*/, const kr::Tensor& /*x*/, double by) {
  return by > 0 ? std::make_unique<float>(by) : nullptr;
}

void scale(kr::Call& call, const kr::Tensor& out, const kr::Tensor& x, double /*by*/) {
  *out.data<float>() = *x.data<float>() * call.prepared<float>();
}

kr::Tensor leave_alone(const kr::Tensor& x, double /*by*/) { return x; }

// ---- Operators that show the host what a plugin sees ----

void three_shapes(kr::Shapes& out) {
  out.add({2, 3}, kr::DType::int8);
  out.add({2, 3}, {1, 2}, kr::DType::int8, 0);
  out.add_any_strides({4}, kr::DType::int8);
}

kr::Tensor pack(const kr::Tensor& x) {
  const auto storage = kr::Storage::allocate(x.device(), x.nbytes());
  kr::Tensor packed = kr::Tensor::in_layout(storage, x.dtype(), x.sizes(), negated);
  *packed.data<float>() = -*x.data<float>();
  return packed;
}

std::string context_of(kr::Call& call) {
  return kr::text(call.arg<kr::Tensor>(0), " ", call.device(), " ", call.scope().threads, " ",
                  call.stream() != nullptr, " ", call.site()->line, " ",
                  call.raw()->argument_count);
}

// ---- Interposers ----

class Doubling : public kr::Mode {
 public:
  explicit Doubling(const kr::ModeOptions& options) : level_(kr::level_option(options)) {}

  kr::Level level() const override { return level_; }
  bool thread_safe() const override { return true; }
  bool allows_in_place() const override { return true; }

  kr::Results handle(kr::Call& call) override {
    if (call.op().name() != "veteran::scale") {
      return call.proceed();
    }
    const std::array args = {call.args()[0], kr::box(2 * call.arg<double>(1))};
    return call.proceed(args);
  }

 private:
  kr::Level level_;
};

class Bystander : public kr::Mode {
  kr::Results handle(kr::Call& call) override { return call.decline(); }
};

kr_status stamp(void* /*state*/, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return kr::guarded([&] {
    const kr::Call call(raw, args, slots);
    call.take_slots();
    call.set_results(kr::Tensor::of<float>({99}));
    return call.status();
  });
}

kr::TensorType boxed;

kr::Results open_box(kr::Call& call) {
  if (std::optional<kr::Results> results = call.decompose()) {
    return std::move(*results);
  }
  return kr::call_unwrapped(call, boxed, [](const kr::Tensor& box) -> kr::Tensor {
    return kr::metadata_of<kr::Tensor>(box, "inner");
  });
}

void add_operators(const kr::Plugin& plugin) {
  const kr::OperatorOptions rules = {.flags = 0,
                                     .shape_rule = kr::closure(scale_shape),
                                     .adapter = kr::closure(scale_as_floats),
                                     .decomposition = kr::closure(leave_alone)};
  plugin.add_operator(scale_schema, rules);
  const kr::KernelOptions takes = {.dtypes = kr::floating_dtypes,
                                   .prepare = kr::prepare_with<factor_of>,
                                   .flags = KR_KERNEL_TAKES_LAYOUTS};
  const kr::Kernels on_host = plugin.kernels("cpu");
  on_host.add(scale_schema, scale, takes);

  const char* const shapes = "veteran::shapes() -> (Tensor, Tensor, Tensor)";
  plugin.add_operator(shapes, {.shape_rule = kr::closure(three_shapes)});
  on_host.add(shapes, [](kr::Call& /*call*/) {});

  const char* const packing = "veteran::pack(Tensor self) -> Tensor";
  plugin.add_operator(packing);
  plugin.kernels("veteran").add(packing, pack);

  const char* const context = "veteran::context(Tensor self) -> str";
  plugin.add_operator(context);
  plugin.kernels_for_any_device().add(context, context_of);

  plugin.add_operator("veteran::age() -> int",
                      {.decomposition = kr::closure([age = 70](kr::Call& call) {
                         kr::Results results(call.slots().size());
                         results.set(0, age);
                         return results;
                       })});
}

}  // namespace

// Not called, since it would take the place of aten's fallback for the other cases.
static_assert(requires(kr::Plugin plugin, kr_closure fallback) {
  plugin.add_fallback(fallback);
  kr::Plugin(plugin.raw());
});

KEYRAIL_PLUGIN(plugin) {
  std::unique_ptr<kr::Backend> backend = std::make_unique<Veteran>();
  plugin.add_backend("veteran", std::move(backend));
  add_operators(plugin);
  plugin.add_mode<Doubling>("doubling");
  plugin.add_mode("bystander", [](const kr::ModeOptions& /*options*/) -> kr::OwnedMode {
    return std::make_unique<Bystander>();
  });
  const kr::KeyOptions key = {
      .name = "stamp", .before = "names", .after = nullptr, .handler = {stamp, nullptr}};
  plugin.add_switch("no_stamp", plugin.add_key(key));
  boxed = plugin.add_type({.name = "Boxed", .dispatch = kr::closure(open_box)});
}
