#include "tracer.hpp"

#include "execution/layout.hpp"
#include "execution/rehearsal.hpp"
#include "operator_traits.hpp"
#include "passes/calls.hpp"
#include "replay.hpp"

#include <keyrail/mode.hpp>
#include <keyrail/scope.hpp>

#include <algorithm>
#include <set>

namespace keyrail::model {
namespace {

constexpr size_t max_calls = 50'000;
/// Of each tensor that is computed for the sake of a number. Traced models get sizes that way.
constexpr int64_t max_evaluated_elements = 4096;

template <class... Pieces>
[[noreturn]] void refuse(const Pieces&... pieces) {
  fail(ErrorKind::unsupported, pieces...);
}

void require_plain(const Tensor& tensor) {
  if (tensor.raw()->keys != 0 || tensor.raw()->type != 0) {
    refuse("it has a tensor with names, a subclass or a backend's layout");
  }
}

/// Tells whether a call gave other sizes or another storage to a tensor that it wrote.
class ShapeWatch {
 public:
  ShapeWatch(const Trace& trace, Operator op, std::span<const Term> arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      if ((op.arguments()[i]->flags & KR_ARGUMENT_WRITTEN) != 0) {
        for (const TensorId id : arguments[i].tensors) {
          const Tensor& shape = trace.shape(id);
          pairs_.emplace_back(
              shape, shape.restrided(shape.sizes(), shape.strides(), shape.storage_offset()));
        }
      }
    }
  }

  bool has_writes() const { return !pairs_.empty(); }
  bool has_changed() const {
    return std::ranges::any_of(pairs_, [](const auto& pair) {
      const auto& [now, before] = pair;
      return now.raw()->storage != before.raw()->storage || !is_same_view(now, before);
    });
  }

 private:
  std::vector<std::pair<Tensor, Tensor>> pairs_;
};

}  // namespace

class Tracer::Listener : public Mode {
 public:
  explicit Listener(Tracer& tracer) : tracer_(tracer) {}

  Level level() const override { return Level::function; }
  bool thread_safe() const override { return true; }

  Results handle(Call& call) override {
    // The first is the probe.
    if (++tracer_.calls_heard_ == 1) {
      return call.proceed();
    }
    if (tracer_.calls_heard_ > max_calls) {
      refuse("it calls more than ", max_calls, " operators");
    }
    if (hides_layers(call.op())) {
      if (std::optional<Results> results = call.decompose()) {
        return std::move(*results);
      }
    }
    return tracer_.serve(call.op(), call.args(), site_of(call));
  }

 private:
  Tracer& tracer_;
};

uint64_t extent_of(const Tensor& tensor) {
  if (tensor.numel() == 0) {
    return 0;
  }
  uint64_t last = 0;
  for (size_t d = 0; d < tensor.sizes().size(); ++d) {
    last += (tensor.sizes()[d] - 1) * tensor.strides()[d];
  }
  return (last + 1) * tensor.element_size();
}

void Tracer::add_input(const Tensor& tensor) {
  require_plain(tensor);
  if (tensor.device() != trace_.device) {
    refuse("it has a tensor on another device");
  }
  const Tensor shape = Tensor::over(Storage::allocate(meta_, extent_of(tensor)), tensor.dtype(),
                                    tensor.sizes(), tensor.strides());
  trace_.inputs.push_back(trace_.add({shape}));
  ids_[tensor.raw()] = {tensor, trace_.inputs.back()};
}

void Tracer::record(const std::function<void()>& body) {
  static const Operator probe("aten::sym_numel");
  const Rehearsal rehearsal(trace_.device);
  const ModeGuard listening("tracer", std::make_unique<Listener>(*this));
  // Within a handler or a kernel no function mode hears anything, and the body would really run.
  probe.call<int64_t>(Tensor::empty({}, DType::float32, meta_));
  if (calls_heard_ == 0) {
    refuse("function modes are switched off");
  }
  body();
}

Results Tracer::serve(Operator op, std::span<const kr_value> args, const Site& site) {
  std::vector<Term> arguments(args.size());
  std::ranges::transform(args, arguments.begin(), [&](const kr_value& x) { return term_of(x); });
  if (op.name().starts_with("compiled::")) {
    refuse("its backend has compiled it");
  }
  if (has_hidden_effect(op, args) || runs_foreign_kernel(op, meta_) ||
      (op.is(KR_OP_RANDOM) && std::ranges::none_of(op.results(), holds_tensors))) {
    refuse("it may have an effect that its schema does not show");
  }
  if (reads_only_sizes(op)) {
    return call_with(op, arguments, meta_, [&](TensorId id) { return trace_.shape(id); });
  }
  if (!std::ranges::all_of(op.results(), holds_tensors)) {
    return evaluate(op, arguments);
  }

  const ShapeWatch watch(trace_, op, arguments);
  TracedCall call = trace_.infer(op, std::move(arguments), site);
  if (watch.has_changed()) {
    refuse("it changes a tensor's shape in place");
  }
  for (const TensorId id : written_by(call)) {
    written_.insert(trace_.memory(id));
  }
  const bool gives_its_argument =
      call.results.size() == 1 && call.results[0].is_tensor() && !call.arguments.empty() &&
      call.arguments[0].is_tensor() &&
      trace_.shape(call.results[0].tensor()).is(trace_.shape(call.arguments[0].tensor()));
  if (gives_its_argument && !watch.has_writes()) {
    return Value(args[0]);
  }
  return present(append(std::move(call)), args);
}

// A result that is one of the arguments stays the tensor that the caller holds.
Results Tracer::present(const TracedCall& call, std::span<const kr_value> args) {
  const auto shown = [&](TensorId id) {
    Tensor tensor = trace_.shape(id);
    if (tensor.device() != meta_) {
      refuse("it makes a tensor on another device");
    }
    for (size_t i = 0; i < args.size(); ++i) {
      if (call.arguments[i].is_tensor() && trace_.shape(call.arguments[i].tensor()).is(tensor)) {
        tensor = unbox<Tensor>(args[i]);
        break;
      }
    }
    ids_[tensor.raw()] = {tensor, id};
    return tensor;
  };
  Results results(call.results.size());
  for (size_t i = 0; i < call.results.size(); ++i) {
    const Term& result = call.results[i];
    std::vector<Tensor> tensors(result.tensors.size());
    std::ranges::transform(result.tensors, tensors.begin(), shown);
    if (result.kind == KR_KIND_TENSOR_LIST) {
      results.set(i, TensorList(tensors));
    } else {
      results.set(i, result.is_tensor() ? Value(tensors[0]) : result.value);
    }
  }
  return results;
}

Term Tracer::term_of(const kr_value& value) {
  if (value.kind == KR_KIND_TENSOR) {
    return Term::of(id_of(unbox<Tensor>(value)));
  }
  if (value.kind == KR_KIND_DEVICE && unbox<Device>(value) != trace_.device) {
    refuse("it uses another device");
  }
  const auto is_tensor = [](const kr_value& item) { return item.kind == KR_KIND_TENSOR; };
  if (value.kind == KR_KIND_LIST && std::ranges::any_of(unbox<List<kr_value>>(value), is_tensor)) {
    refuse("it has tensors in a list of mixed kinds");
  }
  if (value.kind != KR_KIND_TENSOR_LIST) {
    return Term::constant(value);
  }
  Term list = Term::list({});
  list.tensors.reserve(value.size);
  for (const Tensor& item : unbox<TensorList>(value)) {
    list.tensors.push_back(item ? id_of(item) : no_tensor);
  }
  return list;
}

TensorId Tracer::id_of(const Tensor& tensor) {
  if (const auto found = ids_.find(tensor.raw()); found != ids_.end()) {
    return found->second.second;
  }
  const TensorId id = adopt(tensor);
  ids_[tensor.raw()] = {tensor, id};
  return id;
}

// For a tensor that no operator made.
TensorId Tracer::adopt(const Tensor& tensor) {
  static const Operator empty("aten::empty_strided");
  static const Operator clone("aten::clone");
  require_plain(tensor);
  if (tensor.device() == meta_) {
    const TracedCall& call =
        append(trace_.infer(empty,
                            {Term::constant(tensor.sizes()), Term::constant(tensor.strides()),
                             Term::constant(tensor.dtype()), Term(), Term::constant(trace_.device)},
                            {}));
    return call.results[0].tensor();
  }
  if (tensor.device() != trace_.device) {
    refuse("it has a tensor on another device");
  }
  Storage& memory = shape_storages_[tensor.raw()->storage];
  if (!memory) {
    memory = Storage::allocate(meta_, tensor.raw()->storage->nbytes);
  }
  const Tensor shape = Tensor::over(memory, tensor.dtype(), tensor.sizes(), tensor.strides(),
                                    tensor.storage_offset());
  const bool is_literal = is_script_ && !tensor.is_constant();
  const TensorId id = trace_.add({shape, tensor});
  if (!is_literal) {
    return id;
  }
  literals_.insert(id);
  return append(trace_.infer(clone, {Term::of(id)}, {})).results[0].tensor();
}

const TracedCall& Tracer::append(TracedCall call) {
  for (const Term& result : call.results) {
    for (const TensorId id : result.tensors) {
      makers_[id] = trace_.calls.size();
    }
  }
  return trace_.calls.emplace_back(std::move(call));
}

Results Tracer::evaluate(Operator op, std::span<const Term> arguments) {
  std::set<size_t> needed;
  std::vector<std::span<const Term>> waiting{arguments};
  const auto need = [&](TensorId id) {
    const TracedTensor& tensor = trace_.tensors[id];
    const auto maker = makers_.find(id);
    const bool is_constant =
        tensor.weight && (literals_.contains(id) || tensor.weight.is_constant());
    if (is_written(id) || (maker == makers_.end() && !is_constant) ||
        (maker != makers_.end() && (tensor.shape.numel() > max_evaluated_elements ||
                                    trace_.calls[maker->second].op.is(KR_OP_RANDOM)))) {
      refuse("what it does depends on the elements of a tensor");
    }
    if (maker == makers_.end()) {
      read_.insert(id);
    } else if (needed.insert(maker->second).second) {
      waiting.emplace_back(trace_.calls[maker->second].arguments);
    }
  };
  while (!waiting.empty()) {
    const std::span<const Term> terms = waiting.back();
    waiting.pop_back();
    for_each_tensor(terms, need);
  }
  if (!op.name().starts_with("aten::") || op.name() == "aten::sym_storage_offset" ||
      std::ranges::any_of(op.results(), holds_tensors)) {
    refuse("its results are not all tensors");
  }

  std::vector<const TracedCall*> calls(needed.size());
  std::ranges::transform(needed, calls.begin(), [&](size_t index) { return &trace_.calls[index]; });
  const auto values = replay(trace_, calls, arguments);
  return call_with(op, arguments, trace_.device, [&](TensorId id) { return values.at(id); });
}

bool Tracer::is_weight(const Tensor& tensor) const {
  const auto found = ids_.find(tensor.raw());
  return tensor.is_constant() &&
         (found == ids_.end() || std::ranges::count(trace_.inputs, found->second.second) == 0);
}

const kr_storage* Tracer::memory_of(const Tensor& tensor) const {
  if (const auto found = ids_.find(tensor.raw()); found != ids_.end()) {
    return trace_.memory(found->second.second);
  }
  const auto found = shape_storages_.find(tensor.raw()->storage);
  return found != shape_storages_.end() ? found->second.raw() : tensor.raw()->storage;
}

size_t Tracer::add_output(const Tensor& tensor, bool as_copy) {
  static const Operator clone("aten::clone");
  const TensorId id = id_of(tensor);
  if (as_copy) {
    const Term format = Term::constant(MemoryFormat::contiguous);
    trace_.outputs.push_back(
        append(trace_.infer(clone, {Term::of(id), format}, {})).results[0].tensor());
    return trace_.outputs.size() - 1;
  }
  const auto [found, is_new] = output_indices_.try_emplace(id, trace_.outputs.size());
  if (is_new) {
    trace_.outputs.push_back(id);
  }
  return found->second;
}

Tracer::Result Tracer::finish() && {
  Result result{{trace_.device}, {}, {}, {}};
  for (TensorId id = 0; id < trace_.tensors.size(); ++id) {
    TracedTensor& tensor = trace_.tensors[id];
    if (!tensor.weight || literals_.contains(id)) {
      continue;
    }
    if (tensor.weight.is_constant() && !is_written(id)) {
      result.constants.push_back(tensor.weight);
      continue;
    }
    if (read_.contains(id)) {
      refuse("what it does depends on the elements of a weight that it writes");
    }
    result.state.push_back(std::exchange(tensor.weight, {}));
    trace_.inputs.push_back(id);
  }
  result.is_written.reserve(trace_.inputs.size());
  for (const TensorId id : trace_.inputs) {
    result.is_written.push_back(is_written(id));
  }
  result.trace = std::move(trace_);
  return result;
}

}  // namespace keyrail::model
