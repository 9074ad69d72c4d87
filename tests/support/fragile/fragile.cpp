// The deferred device, made to fail at any one step: "fragile" has a kernel wherever the host has
// one, and "fragile_bare" has none. The same kernels stand before the host's own. For one thread.
#include <keyrail/discovery.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>
#include <keyrail/scope.hpp>

#include <algorithm>

#include "../deferred/deferred.hpp"
#include "faults.hpp"

namespace {

Faults faults;
// What the next wait is to report. Until then, kernels do nothing.
const char* queued_failure = nullptr;
// The work that a kernel leaves to the host has no steps of its own.
bool is_in_kernel = false;

bool is_failing(const char* cause) {
  if (is_in_kernel || ++faults.steps != faults.failing_step) {
    return false;
  }
  faults.cause = cause;
  return true;
}

void step(const char* cause, kr::ErrorKind kind = kr::ErrorKind::device) {
  if (is_failing(cause)) {
    kr::fail(kind, cause);
  }
}

bool is_lost_in_queue(const char* cause) {
  if (!is_failing(cause)) {
    return false;
  }
  queued_failure = cause;
  return true;
}

class Fragile : public Deferred {
 public:
  void* allocate(uint32_t index, kr_stream stream, uint64_t nbytes) override {
    step("the allocation failed", kr::ErrorKind::memory);
    ++faults.live_buffers;
    return Deferred::allocate(index, stream, nbytes);
  }

  void free(uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) noexcept override {
    --faults.live_buffers;
    Deferred::free(index, stream, handle, nbytes);
  }

  void copy(uint32_t index, const kr_copy& copy) override {
    step("the copy failed");
    if (!is_lost_in_queue("the queued copy failed")) {
      Deferred::copy(index, copy);
    }
  }

  void stream_wait(uint32_t index, kr_stream stream) override {
    Deferred::stream_wait(index, stream);
    if (queued_failure != nullptr && !is_in_kernel) {
      kr::fail(kr::ErrorKind{faults.queued_kind}, std::exchange(queued_failure, nullptr));
    }
    step("the wait failed");
  }

  const void* extension(std::string_view name) noexcept override {
    return name == "faults" ? &faults : nullptr;
  }
};

bool prepare(kr::Call& /*call*/) {
  step("the preparation failed", kr::ErrorKind::memory);
  return !is_in_kernel;
}

struct InKernel {
  InKernel() { is_in_kernel = true; }
  InKernel(const InKernel&) = delete;
  InKernel& operator=(const InKernel&) = delete;
  ~InKernel() { is_in_kernel = false; }
};

void run_on_host(kr::Call& call) {
  step("the kernel failed");
  if (!call.device().is_host() &&
      (is_lost_in_queue("the queued kernel failed") || queued_failure != nullptr)) {
    return;
  }
  const InKernel in_kernel;
  const kr::Scope scope({.fallback = kr::Fallback::allow});
  const auto on_host = [](const kr::Tensor& x) { return copy_with_strides(x, {}); };
  std::vector<kr::Value> args(call.args().size());
  std::ranges::transform(call.args(), args.begin(), [&](const kr_value& value) {
    return value.kind == KR_KIND_DEVICE ? kr::Value(kr::Device()) : kr::map_tensors(value, on_host);
  });
  const kr::Results results =
      call.op().call_boxed({reinterpret_cast<const kr_value*>(args.data()), args.size()});
  for (size_t i = 0; i < results.size(); ++i) {
    kr::Operator("aten::copy_")
        .call(kr::unbox<kr::Tensor>(call.slots()[i]), results.tensor(i), /*non_blocking=*/true);
  }
}

// `run_on_host` only fills results that a shape rule has declared.
bool can_serve(kr::Operator op) {
  const auto is_written = [](const kr_argument* x) {
    return (x->flags & KR_ARGUMENT_WRITTEN) != 0;
  };
  return kr::route(op, kr::Device()).kind == kr::RouteKind::native &&
         !op.is(KR_OP_DATA_DEPENDENT) && std::ranges::none_of(op.arguments(), is_written);
}

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  plugin.add_backend("fragile", std::make_unique<Fragile>());
  plugin.add_backend("fragile_bare", std::make_unique<Fragile>());
  for (const char* name_space : {"aten", "fused"}) {
    for (const kr::Operator op : kr::operators(name_space)) {
      if (can_serve(op)) {
        for (const char* device : {"fragile", "cpu"}) {
          plugin.kernels(device).add(op.raw()->schema, run_on_host,
                                     {.prepare = kr::prepare_with<prepare>});
        }
      }
    }
  }
}
