#include "recording.hpp"

#include "graph/printing.hpp"
#include "tracer.hpp"

#include <keyrail/discovery.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/mode.hpp>

#include <algorithm>

namespace keyrail::model {
namespace {

using Role = Recording::Buffer::Role;

/// Marks the storages that the graph makes, whose addresses come round again as they are freed.
struct Mark {
  std::optional<size_t> buffer;
};

// It is never read: each run redirects it first.
Storage placeholder(Device device, uint64_t nbytes) {
  alignas(64) static std::byte nowhere[64];
  return Storage::wrap(device, nowhere, nbytes, 0, nullptr);
}

bool is_tensor(const kr_value& value) { return value.kind == KR_KIND_TENSOR; }

bool serves_every_device(Operator op, Device device) {
  return op.name().starts_with("aten::") && route(op, device).kind == RouteKind::any_device;
}

class Recorder {
 public:
  explicit Recorder(Device device) : device_(device) {}

  /// A tensor of that form with a storage of its own, so that inputs are told apart.
  Tensor stand_in_for(const Tensor& input) {
    Storage storage = Storage::wrap(device_, input.bytes(), extent_of(input), 0, nullptr);
    known_[storage.raw()] = recording_.buffers.size();
    Tensor stand_in = Tensor::over(storage, input.dtype(), input.sizes(), input.strides());
    recording_.buffers.push_back({Role::input, std::move(storage), inputs_.size()});
    return inputs_.emplace_back(std::move(stand_in));
  }

  Results hear(Call& call) {
    has_heard = true;
    const Operator op = call.op();
    if (op.name() == "aten::item" || op.name() == "aten::_local_scalar_dense") {
      if (recording_.buffers[buffer_of(call.arg<Tensor>(0))].role != Role::constant) {
        fail(ErrorKind::unsupported, "what it does depends on the elements of a tensor");
      }
      return call.proceed();
    }
    if (op.is(KR_OP_DATA_DEPENDENT) || op.name().starts_with("rng::")) {
      fail(ErrorKind::unsupported, "its work differs from run to run");
    }
    if (op.name() != "aten::_assert_async" && op.name() != "aten::_assert_async.msg" &&
        serves_every_device(op, device_)) {
      return view_or_allocate(call);
    }
    if (!std::ranges::all_of(call.slots(), is_tensor)) {
      fail(ErrorKind::unsupported, "its kernel allocates its own results");
    }
    add_step(call);
    return call.take_slots();
  }

  Recording finish(std::span<const Tensor> outputs) && {
    recording_.outputs.reserve(outputs.size());
    for (const Tensor& output : outputs) {
      const size_t index = buffer_of(output);
      Recording::Buffer& buffer = recording_.buffers[index];
      if (buffer.role == Role::constant && !output.is_constant() && output.numel() > 0) {
        fail(ErrorKind::unsupported, "a result is made by no kernel");
      }
      buffer.is_output = true;
      const bool is_input = buffer.role == Role::input && output.is(inputs_[buffer.index]);
      recording_.outputs.push_back({index, in_buffer(output, index), is_input});
    }
    return std::move(recording_);
  }

  bool has_heard = false;

 private:
  /// One step's tensors, in their buffers. A written argument and its result must stay one tensor.
  using Moved = std::unordered_map<const kr_tensor*, Tensor>;

  Results view_or_allocate(Call& call) {
    if (std::ranges::any_of(call.op().arguments(), [](const kr_argument* formal) {
          return (formal->flags & KR_ARGUMENT_WRITTEN) != 0;
        })) {
      fail(ErrorKind::unsupported, "it changes a tensor's shape in place");
    }
    Results results = call.proceed();
    for_each_tensor(std::span(results.begin(), results.end()), [&](const Tensor& result) {
      if (!shares_storage(result, call.args())) {
        add_computed(result);
      }
    });
    return results;
  }

  void add_step(const Call& call) {
    const Operator op = call.op();
    // These two leave nothing of what was there before.
    const bool overwrites = op.name() == "aten::copy_" || op.name() == "aten::fill_.Scalar";
    for (const kr_value& slot : call.slots()) {
      const Tensor& result = unbox<Tensor>(slot);
      const bool fills_storage = result.nbytes() == result.raw()->storage->nbytes;
      if (!find(result) && !result.is_constant() && fills_storage &&
          (overwrites || !shares_storage(result, call.args()))) {
        add_computed(result);
      }
      if (recording_.buffers[buffer_of(result)].role == Role::constant && result.numel() > 0) {
        fail(ErrorKind::unsupported, "it writes to a tensor that no kernel made");
      }
    }
    Moved moved;
    recording_.steps.push_back(
        {op, in_buffers(call.args(), moved), in_buffers(call.slots(), moved), site_of(call)});
  }

  std::vector<Value> in_buffers(std::span<const kr_value> values, Moved& moved) {
    const auto use = [&](const Tensor& tensor) {
      const size_t index = buffer_of(tensor);
      Recording::Buffer& buffer = recording_.buffers[index];
      buffer.first = std::min(buffer.first, recording_.steps.size());
      buffer.last = recording_.steps.size();
      Tensor& counterpart = moved[tensor.raw()];
      if (!counterpart) {
        counterpart = in_buffer(tensor, index);
      }
      return counterpart;
    };
    std::vector<Value> converted(values.size());
    std::ranges::transform(values, converted.begin(),
                           [&](const kr_value& value) { return map_tensors(value, use); });
    return converted;
  }

  Tensor in_buffer(const Tensor& tensor, size_t index) const {
    return Tensor::over(recording_.buffers[index].storage, tensor.dtype(), tensor.sizes(),
                        tensor.strides(), tensor.storage_offset());
  }

  std::optional<size_t> find(const Tensor& tensor) const {
    if (tensor.raw()->keys != 0 || tensor.device() != device_) {
      fail(ErrorKind::unsupported, "it has a tensor in a backend's layout or on another device");
    }
    const auto found = known_.find(tensor.raw()->storage);
    if (found != known_.end()) {
      return found->second;
    }
    return tensor.is_constant() ? std::nullopt : tensor.storage().attachment<Mark>().buffer;
  }

  size_t buffer_of(const Tensor& tensor) {
    if (const auto found = find(tensor)) {
      return *found;
    }
    recording_.buffers.push_back({Role::constant, tensor.storage()});
    return known_[tensor.raw()->storage] = recording_.buffers.size() - 1;
  }

  void add_computed(const Tensor& tensor) {
    tensor.storage().attachment<Mark>().buffer = recording_.buffers.size();
    recording_.buffers.push_back(
        {Role::computed, placeholder(device_, tensor.raw()->storage->nbytes)});
  }

  Device device_;
  Recording recording_;
  std::vector<Tensor> inputs_;
  /// The buffers of inputs and constants, which keep these addresses their own.
  std::unordered_map<const kr_storage*, size_t> known_;
};

class Listener : public Mode {
 public:
  explicit Listener(Recorder& recorder) : recorder_(recorder) {}

  bool thread_safe() const override { return true; }
  bool allows_in_place() const override { return true; }
  Results handle(Call& call) override { return recorder_.hear(call); }

 private:
  Recorder& recorder_;
};

void require_no_random_calls(const Graph& graph) {
  for (const Node& node : graph.body.nodes) {
    if (node.op != nullptr && Operator(node.op).is(KR_OP_RANDOM)) {
      fail(ErrorKind::unsupported, node.name, " draws random numbers\n  at ", to_text(node.site));
    }
  }
}

// A decomposition's calls are recorded once, and nothing says that another plugin's chose them
// without a look at the elements. So each of its operators must have gone straight to a kernel.
void require_no_foreign_formulas(const Graph& graph, const Recording& recording) {
  for (const Node& node : graph.body.nodes) {
    if (node.op == nullptr || node.name.starts_with("aten::") || node.name.starts_with("fused::")) {
      continue;
    }
    if (std::ranges::count(graph.body.nodes, node.op, &Node::op) !=
        std::ranges::count(recording.steps, Operator(node.op), &Recording::Step::op)) {
      fail(ErrorKind::unsupported, node.name, " has no kernel for this call\n  at ",
           to_text(node.site));
    }
  }
}

}  // namespace

Recording record(const Specialization& specialization, std::span<kr_tensor* const> inputs,
                 const Settings& settings) {
  static const Operator probe("aten::alias");
  require_no_random_calls(specialization.function().graph);
  Recorder recorder(settings.device);
  std::vector<kr_tensor*> stand_ins(inputs.size());
  std::ranges::transform(inputs, stand_ins.begin(), [&](kr_tensor* const& input) {
    return recorder.stand_in_for(Tensor::borrow(input)).raw();
  });

  const ModeGuard listening("recorder", std::make_unique<Listener>(recorder));
  // Within a kernel no dispatch mode hears anything, and the graph would really run.
  probe.call(Tensor::empty({}, DType::float32, settings.device));
  if (!recorder.has_heard) {
    fail(ErrorKind::unsupported, "dispatch modes are switched off");
  }
  Settings quiet = settings;
  quiet.progress = {};
  Recording recording = std::move(recorder).finish(specialization.run(stand_ins, quiet));
  require_no_foreign_formulas(specialization.function().graph, recording);
  return recording;
}

}  // namespace keyrail::model
