#include "compiled_part.hpp"

#include "execution/executor.hpp"
#include "execution/placement.hpp"
#include "execution/process_mutex.hpp"
#include "execution/resolution.hpp"
#include "graph/printing.hpp"
#include "script/program.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/operator.hpp>

#include <algorithm>
#include <mutex>

namespace keyrail::model {
namespace {

using Values = std::vector<Value>;

kr_value* slots_of(Values& values) { return reinterpret_cast<kr_value*>(values.data()); }

bool has_type(const kr_value& value, const Type& type, Device device) {
  if (value.kind != KR_KIND_TENSOR || type.kind != KR_KIND_TENSOR) {
    return value.kind != KR_KIND_TENSOR && type.kind != KR_KIND_TENSOR &&
           (value.kind != KR_KIND_NONE || type.kind == KR_KIND_NONE);
  }
  const Tensor& tensor = unbox<Tensor>(value);
  if (!tensor || tensor.device() != device ||
      tensor.dtype() != type.dtype.value_or(tensor.dtype())) {
    return false;
  }
  return !type.sizes || std::ranges::equal(tensor.sizes(), *type.sizes,
                                           [](int64_t size, const Expression& expected) {
                                             return size == expected.fixed().value_or(size);
                                           });
}

bool must_see_operators(std::span<const kr_value> inputs) {
  kr_key_set keys = api().thread_keys();
  for_each_tensor(inputs, [&](const Tensor& tensor) { keys |= tensor.raw()->keys; });
  return (keys & ~api().excluded_keys() &
          (KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE | KR_KEY_WRAPPER | KR_PLUGIN_KEYS)) != 0;
}

class Part : public kr_closure {
 public:
  Part(Graph written, const kr_compiled& compiled, Device device)
      : kr_closure{serve, this},
        written_(std::move(written)),
        run_(compiled.run),
        owner_(
            compiled.run.state, compiled.release != nullptr ? compiled.release : [](void*) {}),
        device_(device) {}

  Values run_as_written(std::span<const kr_value> inputs, Device device) {
    const Written& form = written_for(device);
    Executor executor(form.plan, settings_for(device));
    for (size_t i = 0; i < inputs.size(); ++i) {
      executor.set_input(i, Datum::from(inputs[i]));
    }
    Values outputs(written_.body.results.size());
    std::ranges::transform(executor.run_for_all(), outputs.begin(), script::to_value);
    return outputs;
  }

 private:
  struct Written {
    Device device;
    Graph graph;
    Plan plan = {};
  };

  static Settings settings_for(Device device) {
    return {.device = device, .scope = {}, .allow_unsupported = false, .progress = {}};
  }

  // The kernel of compiled::part.
  static kr_status serve(void* state, const kr_call* call, const kr_value* args,
                         kr_value* results) {
    return guarded([&] {
      Part& part = *static_cast<Part*>(state);
      const auto inputs = unbox<List<kr_value>>(args[1]);
      const auto device = unbox<Device>(args[2]);
      part.require_types(inputs, part.written_.body.parameters, device, "input");
      Values outputs =
          device == part.device_ ? part.run(call, inputs) : part.run_as_written(inputs, device);
      store(*results, List<kr_value>(std::span(slots_of(outputs), outputs.size())));
    });
  }

  Values run(const kr_call* call, std::span<const kr_value> inputs) const {
    Values outputs(written_.body.results.size());
    const kr_status status = run_.function(run_.state, call, inputs.data(), slots_of(outputs));
    check(status);
    if (status != KR_OK) {
      fail(ErrorKind::runtime, "the part that ", device_, " compiled declined to run");
    }
    require_types({slots_of(outputs), outputs.size()}, written_.body.results, device_, "output");
    return outputs;
  }

  void require_types(std::span<const kr_value> values, std::span<const VariableId> variables,
                     Device device, std::string_view role) const {
    if (values.size() != variables.size()) {
      fail(ErrorKind::type, "expected ", variables.size(), " ", role, "s, got ", values.size());
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const Variable& variable = written_.variables[variables[i]];
      if (!has_type(values[i], variable.type, device)) {
        fail(ErrorKind::type, role, " ", i, " of the part that ", device_, " compiled must be ",
             to_text(variable.type, written_), " on ", device, ", got ", describe(values[i]));
      }
    }
  }

  // The weights reach a device only once the nodes are to run there.
  const Written& written_for(Device device) {
    const std::lock_guard lock(mutex_.get());
    for (const std::unique_ptr<Written>& form : forms_) {
      if (form->device == device) {
        return *form;
      }
    }
    auto form = std::make_unique<Written>(Written{device, written_});
    resolve_operators(form->graph, device, Fallback::allow);
    const Aliasing aliasing(form->graph);
    place_weights(form->graph, aliasing, settings_for(device));
    form->plan = make_plan(form->graph, &aliasing, settings_for(device));
    return *forms_.emplace_back(std::move(form));
  }

  Graph written_;
  kr_closure run_;
  std::unique_ptr<void, kr_deleter> owner_;
  Device device_;
  ProcessMutex<std::mutex> mutex_;
  std::vector<std::unique_ptr<Written>> forms_;
};

template <class Items>
script::Datum tuple_of(const Items& items) {
  script::Data data;
  data.reserve(items.size());
  for (const auto& item : items) {
    data.push_back(script::Datum::from(box(item)));
  }
  return script::Datum::new_tuple(std::move(data));
}

}  // namespace

std::shared_ptr<const script::Callback> make_part(Graph written, const kr_compiled& compiled,
                                                  Device device) {
  auto owned = std::make_unique<Part>(std::move(written), compiled, device);
  if (compiled.run.function == nullptr) {
    fail(ErrorKind::value, "the compiler of ", device, " gave no function to run");
  }
  // See plugins/ops/compiled.
  const Operator op("compiled::part");
  const Tensor handle = Tensor::empty({0}, DType::uint8);
  Part* part = owned.release();
  const auto destroy = [](void* closure) {
    delete static_cast<Part*>(static_cast<kr_closure*>(closure));
  };
  if (api().tensor_attach(handle.raw(), op.raw(), static_cast<kr_closure*>(part), destroy) ==
      nullptr) {
    check(KR_FAILED);
  }

  const auto call = [op, handle, part, device](std::span<const script::Datum> arguments) {
    Values values(arguments.size());
    std::ranges::transform(arguments, values.begin(), script::to_value);
    const std::span<const kr_value> inputs(slots_of(values), values.size());
    if (must_see_operators(inputs)) {
      return tuple_of(part->run_as_written(inputs, device));
    }
    const auto outputs = op.call<Value>(handle, List<kr_value>(inputs), device);
    return tuple_of(outputs.as<List<kr_value>>());
  };
  return std::make_shared<script::Callback>(script::Callback{call});
}

}  // namespace keyrail::model
