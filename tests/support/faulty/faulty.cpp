// The mistakes that a vendor might make. Each kernel spoils its arguments in some cases, and then
// has the host do the work.
#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>
#include <keyrail/plugin.hpp>

#include <algorithm>

namespace {

namespace kr = keyrail;
using Args = std::vector<kr::Value>;
using Spoil = void (*)(const kr::Call& call, Args& args);

kr::Results run_spoilt(const kr::Call& call, Spoil spoil) {
  Args args;
  for (const kr_value& value : call.args()) {
    args.push_back(
        kr::map_tensors(value, [](const kr::Tensor& x) { return copy_with_strides(x, {}); }));
  }
  spoil(call, args);
  std::vector<kr_value> raw;
  for (const kr::Value& value : args) {
    raw.push_back(value.raw());
  }
  const kr::Results right = call.op().call_boxed(raw);
  kr::Results results = call.take_slots();
  if (!results.tensor()) {
    return right.tensor().to(call.device());
  }
  kr::Operator("aten::copy_").call(results.tensor(), right.tensor(), /*non_blocking=*/true);
  return results;
}

void forget_bias_of_groups(const kr::Call& /*call*/, Args& args) {
  if (args[8].as<int64_t>() > 1) {
    args[2] = {};
  }
}

void ignore_strides_of_query(const kr::Call& /*call*/, Args& args) {
  const kr::Tensor query = args[0].tensor();
  args[0] = kr::Tensor::over(query.storage(), query.dtype(), query.sizes());
}

void work_twice_in_place(const kr::Call& call, Args& args) {
  if (call.arg<kr::Tensor>(0).is(kr::unbox<kr::Tensor>(call.slots()[0]))) {
    args[0] = call.op().call(args[0]);
  }
}

void ignore_approximation(const kr::Call& /*call*/, Args& args) { args[1] = "none"; }

void reverse_indices(const kr::Call& /*call*/, Args& args) {
  auto indices = args[1].as<std::vector<kr::Tensor>>();
  std::reverse(indices.begin(), indices.end());
  args[1] = kr::TensorList(indices);
}

void round_through_double(const kr::Call& /*call*/, Args& args) {
  const auto value = args[1].as<kr::Scalar>();
  if (value.is_int()) {
    args[1] = static_cast<int64_t>(value.to<double>());
  }
}

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  const auto add = [&](const char* name, Spoil spoil) {
    plugin.kernels("deferred").add(kr::Operator(name).raw()->schema, [spoil](kr::Call& call) {
      return run_spoilt(call, spoil);
    });
  };
  add("aten::convolution", forget_bias_of_groups);
  add("aten::scaled_dot_product_attention", ignore_strides_of_query);
  add("aten::neg", work_twice_in_place);
  add("aten::gelu", ignore_approximation);
  add("aten::index.Tensor", reverse_indices);
  add("aten::fill_.Scalar", round_through_double);
}
