#include <keyrail/discovery.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>

#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "../crash.hpp"
#include "flawed.hpp"

namespace {

using kr::DType;
using kr::Tensor;

float& element(const Tensor& tensor, int64_t position, bool is_input = false) {
  int64_t place = 0;
  for (int64_t d = tensor.dim() - 1, rest = position; d >= 0; rest /= tensor.size(d--)) {
    place += rest % tensor.size(d) * tensor.stride(d);
  }
  if (is_input && has_flaw("ignores strides")) {
    place = std::min(position, static_cast<int64_t>(tensor.storage().nbytes() / 4));
  }
  const int64_t offset = is_input && has_flaw("ignores the offset") ? 0 : tensor.storage_offset();
  return static_cast<float*>(tensor.storage().handle())[offset + place];
}

void run_relu(const Tensor& out, const Tensor& x) {
  const int64_t count = out.numel() - (has_flaw("leaves the last element") ? 1 : 0);
  for (int64_t i = 0; i < count; ++i) {
    float& input = element(x, i, true);
    const bool keeps = has_flaw("mishandles NaN") ? input > 0 : !(input < 0);
    element(out, i) = keeps ? input : 0;
    input = has_flaw("changes its input") ? element(out, i) : input;
  }
  if (count > 0 && has_flaw("writes past the end")) {
    (&element(out, count - 1))[1] = 0;
  }
}

// Each of these strikes only tensors of no dimensions.
void break_down() {
  if (has_flaw("crashes")) {
    std::puts("last words");
    std::fflush(stdout);
    crash();
  }
  if (has_flaw("exits")) {
    _exit(0);
  }
  if (has_flaw("dawdles")) {
    usleep(400'000);
  }
  while (has_flaw("hangs")) {
    pause();
  }
}

kr::Results relu(kr::Call& call) {
  const auto& x = call.arg<Tensor>(0);
  const Tensor out = kr::unbox<Tensor>(call.slots()[0]);
  if (x.dim() == 0) {
    break_down();
  }
  std::function<void()> work = [out, x] { run_relu(out, x); };
  if (has_flaw("returns before its work is done")) {
    // As a worker that no wait covers would, it finishes a call's work some time after the call.
    static auto& unfinished = *new std::function<void()>([] {});
    work = std::exchange(unfinished, work);
  }
  enqueue(has_flaw("uses the default stream") ? nullptr : call.stream(), work);
  return call.take_slots();
}

bool takes_relu(kr::Call& call) {
  return !has_flaw("declines") &&
         (!has_flaw("declines strides") || call.arg<Tensor>(0).is_contiguous());
}

// Has the host do the work, on tensors with the same strides and offsets.
kr::Results by_host(kr::Call& call, const std::function<void(std::vector<kr::Value>&)>& spoil) {
  call.device().synchronize();
  std::map<kr_storage*, kr::Storage> views;
  const auto on_host = [&](const Tensor& x) {
    kr::Storage& view = views[x.raw()->storage];
    if (!view) {
      view = kr::Storage::wrap({}, x.storage().handle(), x.storage().nbytes(), 0, nullptr);
    }
    return Tensor::over(view, x.dtype(), x.sizes(), x.strides(), x.storage_offset());
  };
  std::vector<kr::Value> args;
  args.reserve(call.args().size());
  for (const kr_value& value : call.args()) {
    args.push_back(value.kind == KR_KIND_DEVICE ? kr::Device() : kr::map_tensors(value, on_host));
  }
  spoil(args);
  std::vector<kr_value> raw(args.size());
  std::transform(args.begin(), args.end(), raw.begin(), [](const kr::Value& x) { return x.raw(); });
  const kr::Results right = call.op().call_boxed(raw);

  kr::Results results = call.take_slots();
  for (size_t i = 0; i < right.size(); ++i) {
    if (results[i].kind == KR_KIND_TENSOR && results.tensor(i).sizes() == right.tensor(i).sizes()) {
      kr::assign_flat_elements(on_host(results.tensor(i)), kr::flat_elements(right.tensor(i)));
    } else if (results[i].kind == KR_KIND_TENSOR) {
      const Tensor resized = kr::copy_with_strides(right.tensor(i), call.device());
      kr::check(kr::api().tensor_assign(results.tensor(i).raw(), resized.raw()));
    } else {
      results.set(i, kr::map_tensors(right[i], [&](const Tensor& x) {
                    return kr::copy_with_strides(x, call.device());
                  }));
    }
  }
  return results;
}

template <class... Args>
Tensor aten(const char* name, const Args&... args) {
  return kr::Operator(kr::text("aten::", name)).call(args...);
}

void spoil(std::string_view op, std::vector<kr::Value>& args) {
  if (op == "aten::index_select" && has_flaw("wraps indices") && args[2].tensor().numel() > 0) {
    args[2] = aten("remainder.Scalar", args[2], args[0].tensor().size(args[1].as<int64_t>()));
  }
  // Ten bits, as TF32 keeps.
  if ((op == "aten::mm" || op == "aten::exp") && has_flaw("rounds its operands")) {
    args[0] = args[0].tensor().to(DType::float16).to(DType::float32);
  }
  if (op == "aten::convolution" && has_flaw("forgets the bias of groups") &&
      args[8].as<int64_t>() > 1) {
    args[2] = {};
  }
  if (op == "fused::linear" && has_flaw("forgets the residual")) {
    args[3] = {};
  }
  if (op == "flawed::halve" && has_flaw("is wrong in an operator of its own")) {
    args[0] = aten("abs", args[0]);
  }
}

}  // namespace

void add_kernels(const kr::Plugin& plugin) {
  const kr::Kernels kernels = plugin.kernels("flawed");
  const auto add_by_host = [&](const char* schema, kr_dtype_set dtypes) {
    const auto kernel = [](kr::Call& call) {
      return by_host(call, [&](std::vector<kr::Value>& args) { spoil(call.op().name(), args); });
    };
    kernels.add(schema, kernel, {.dtypes = dtypes});
  };
  if (has_flaw("claims every operator")) {
    for (const kr::Operator op : kr::operators("aten")) {
      if (kr::route(op, kr::Device()).kind != kr::RouteKind::any_device) {
        add_by_host(op.raw()->schema, KR_ALL_DTYPES);
      }
    }
    return;
  }

  constexpr kr_dtype_set floats = kr::dtype_set({DType::float32});
  if (has_flaw("forgets the residual")) {
    for (const kr::Operator op : kr::operators("fused")) {
      add_by_host(op.raw()->schema, floats);
    }
  }
  kernels.add("aten::relu(Tensor self) -> Tensor", relu,
              {.dtypes = floats, .prepare = kr::prepare_with<takes_relu>});
  for (const char* name : {"aten::convolution", "aten::exp", "aten::index_select", "aten::mm"}) {
    add_by_host(kr::Operator(name).raw()->schema, floats);
  }

  const char* const halve = "flawed::halve(Tensor x, int times=1) -> Tensor";
  const auto formula = [](const Tensor& x, int64_t times) {
    return aten("mul.Scalar", x, std::ldexp(1.0, static_cast<int>(-times)));
  };
  plugin.add_operator(halve, {.decomposition = kr::closure(formula)});
  add_by_host(halve, floats);
  if (has_flaw("has an operator that the host lacks")) {
    const char* const secret = "flawed::secret(Tensor x) -> Tensor";
    plugin.add_operator(secret);
    add_by_host(secret, floats);
  }
}
