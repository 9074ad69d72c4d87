#include "specialization.hpp"

#include "execution/executor.hpp"
#include "execution/resolution.hpp"
#include "script/state.hpp"
#include "tracer.hpp"

#include <algorithm>
#include <unordered_set>

namespace keyrail::model {
namespace {

using script::Data;
using script::Kind;

/// Each run compares them all.
constexpr size_t max_state_items = size_t{1} << 16U;
/// Of loops, calls and operators together.
constexpr uint64_t max_steps = 200'000;

kr_status count_step(void* steps, kr_model_stage /*stage*/, uint64_t /*done*/, uint64_t /*total*/) {
  return ++*static_cast<uint64_t*>(steps) <= max_steps
             ? KR_OK
             : api().fail(KR_ERROR_UNSUPPORTED, "it takes too many steps to unroll");
}

Nesting flat_nesting(size_t count, const char* name) {
  Nesting nesting{.kind = KR_STRUCTURE_TUPLE};
  nesting.children.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    nesting.children.push_back({.path = text(name, "[", i, "]")});
  }
  return nesting;
}

// A view with wider elements, as from view_as_complex, is valid only at some offsets.
bool is_viewed_wider(const Trace& trace, TensorId input) {
  return std::ranges::any_of(trace.tensors, [&](const TracedTensor& tensor) {
    return tensor.shape.raw()->storage == trace.memory(input) &&
           tensor.shape.element_size() > trace.shape(input).element_size();
  });
}

// It looks into tuples, but into no container that can change.
void for_each_tensor_of(const Data& parts, const std::function<void(const Tensor&)>& visit) {
  for (const Datum& part : parts) {
    if (part.is(Kind::tensor)) {
      visit(part.tensor());
    } else if (part.is(Kind::tuple)) {
      for_each_tensor_of(part.items(), visit);
    }
  }
}

}  // namespace

// The method runs on a copy of the arguments' containers, so what it does to them shows afterwards
// as a difference, and the model's own stay as they are.
class Specialization::Builder {
 public:
  Builder(Specialization& made, const Invocation& invocation, Device device, Outputs outputs)
      : made_(made),
        invocation_(invocation),
        tracer_(device, invocation.is_script),
        copies_outputs_(outputs == Outputs::separate) {}

  Tracer::Result trace() && {
    const Datum given =
        Datum::new_tuple({invocation_.arguments.begin(), invocation_.arguments.end()});
    const Datum copy = script::copy_with(given, std::identity());
    describe_arguments();
    if (invocation_.has_receiver) {
      describe_state(given.items()[0], copy.items()[0]);
    }

    uint64_t steps = 0;
    Progress progress = invocation_.progress;
    progress.function = count_step;
    progress.user = &steps;
    Datum result;
    tracer_.record([&] { result = invocation_.body(copy.items(), progress); });

    made_.result_ = describe_output(result, copies_outputs_);
    for (size_t i = 0; i < copies_.size(); ++i) {
      describe_changes(made_.state_[i].container, copies_[i].first, copies_[i].second);
    }
    describe_idle_weights();
    made_.splits_state_ = copies_outputs_ && stores_shared_memory();
    return std::move(tracer_).finish();
  }

 private:
  size_t input_of(const Tensor& tensor) {
    const auto [found, is_new] = inputs_.try_emplace(tensor.raw(), inputs_.size());
    if (is_new) {
      tracer_.add_input(tensor);
    }
    return found->second;
  }

  void describe_arguments() {
    const auto holes = [&](const Tensor& tensor) { return input_of(tensor); };
    made_.arguments_.reserve(invocation_.arguments.size());
    for (const Datum& argument : invocation_.arguments) {
      const bool is_receiver = invocation_.has_receiver && made_.arguments_.empty();
      made_.arguments_.emplace_back(
          argument, holes,
          is_receiver ? Pattern::Containers::by_identity : Pattern::Containers::by_contents);
    }
  }

  void describe_state(const Datum& root, const Datum& root_copy) {
    const auto holes = [&](const Tensor& tensor) {
      const bool is_weight = tensor.is_constant() && !inputs_.contains(tensor.raw());
      return is_weight ? std::nullopt : std::optional(input_of(tensor));
    };
    std::unordered_set<const void*> seen;
    size_t items = 0;
    for (std::vector<std::pair<Datum, Datum>> waiting{{root, root_copy}}; !waiting.empty();) {
      const auto [container, copy] = std::move(waiting.back());
      waiting.pop_back();
      if (container.kind() <= Kind::string || !seen.insert(container.identity()).second) {
        continue;
      }
      const Data parts = parts_of(container);
      Data copied_parts = parts_of(copy);
      if ((items += parts.size()) > max_state_items) {
        fail(ErrorKind::unsupported, "its state has more than ", max_state_items, " items");
      }
      for (size_t i = 0; i < parts.size(); ++i) {
        waiting.emplace_back(parts[i], copied_parts[i]);
      }
      if (is_mutable(container)) {
        Watched& watched = made_.state_.emplace_back(Watched{container, {}});
        watched.parts.reserve(parts.size());
        for (const Datum& part : parts) {
          watched.parts.emplace_back(part, holes, Pattern::Containers::by_identity);
        }
        copies_.emplace_back(copy, std::move(copied_parts));
      }
    }
  }

  Pattern describe_output(const Datum& value, bool copies) {
    const auto holes = [&](const Tensor& tensor) {
      return !copies && tracer_.is_weight(tensor)
                 ? std::nullopt
                 : std::optional(tracer_.add_output(tensor, copies));
    };
    return {value, holes, Pattern::Containers::by_contents};
  }

  void describe_changes(const Datum& container, const Datum& copy, const Data& before) {
    const Data after = parts_of(copy);
    if (std::ranges::equal(before, after, is_identical)) {
      return;
    }
    if (!container.is(Kind::object)) {
      fail(ErrorKind::unsupported, "it changes a list or a dict in the model's state");
    }
    for (size_t slot = 0; slot < after.size(); ++slot) {
      if (!is_identical(before[slot], after[slot])) {
        stored_.push_back(after[slot]);
        made_.updates_.push_back({container, slot, describe_output(after[slot], copies_outputs_)});
        if (!made_.updates_.back().value.is_immutable()) {
          fail(ErrorKind::unsupported, "it puts a list, a dict or an object in the model's state");
        }
      }
    }
  }

  void describe_idle_weights() {
    const auto holes = [](const Tensor& /*tensor*/) { return size_t{0}; };
    for (const auto& [copy, before] : copies_) {
      for_each_tensor_of(before, [&](const Tensor& tensor) {
        if (!tracer_.has_met(tensor)) {
          made_.idle_weights_.emplace_back(
              tensor, Pattern(tensor, holes, Pattern::Containers::by_identity));
        }
      });
    }
  }

  bool stores_shared_memory() const {
    std::unordered_map<const kr_storage*, size_t> holders;
    for (const auto& [copy, before] : copies_) {
      for_each_tensor_of(parts_of(copy), [&](const Tensor& x) { ++holders[tracer_.memory_of(x)]; });
    }
    bool is_shared = false;
    for_each_tensor_of(stored_,
                       [&](const Tensor& x) { is_shared |= holders[tracer_.memory_of(x)] > 1; });
    return is_shared;
  }

  Specialization& made_;
  const Invocation& invocation_;
  Tracer tracer_;
  bool copies_outputs_;
  std::unordered_map<const kr_tensor*, size_t> inputs_;
  /// For each of `made_.state_`: the copy that the method gets, and what that held at first.
  std::vector<std::pair<Datum, Data>> copies_;
  /// What the method has put in the state.
  Data stored_;
};

Specialization::Specialization(const Invocation& invocation, const Settings& settings, Folds& folds,
                               Outputs outputs)
    : has_addresses_((settings.device.backend().flags & KR_BACKEND_POINTERS) != 0) {
  const ExcludeKeys unseen(KR_KEY_DISPATCH_MODE);
  const Scope scope(settings.scope);
  Tracer::Result traced = Builder(*this, invocation, settings.device, outputs).trace();

  constants_.reserve(traced.constants.size());
  for (const Tensor& tensor : traced.constants) {
    constants_.push_back({tensor, tensor.raw()->storage, tensor.raw()->storage->version});
  }
  is_written_ = std::move(traced.is_written);
  writes_to_inputs_ = std::ranges::any_of(is_written_, std::identity());
  written_weights_.reserve(traced.state.size());
  for (const Tensor& tensor : traced.state) {
    const size_t hole = input_count() - traced.state.size() + written_weights_.size();
    const auto holes = [&](const Tensor& /*tensor*/) { return hole; };
    written_weights_.emplace_back(tensor, Pattern(tensor, holes, Pattern::Containers::by_identity));
  }
  std::vector<kr_tensor*> inputs(input_count());
  if (!match(invocation.arguments, inputs)) {
    fail(ErrorKind::unsupported, "it writes to memory that two of its tensors share");
  }

  optimize(traced.trace, folds);
  function_.graph = to_graph(traced.trace);
  function_.parameters = flat_nesting(input_count(), "input");
  function_.result = flat_nesting(output_count(), "output");
  aliasing_ = std::make_unique<Aliasing>(function_.graph);
  require_runnable(function_.graph);
  for (size_t i = 0; i < input_count(); ++i) {
    if (aliasing_->reads_layout(function_.graph.body.parameters[i]) ||
        is_viewed_wider(traced.trace, traced.trace.inputs[i])) {
      unshifted_.push_back(i);
    }
  }
  if (!match(invocation.arguments, inputs)) {
    fail(ErrorKind::unsupported, "it reads the layout of an input that has an offset");
  }
  plan_ = make_plan(function_.graph, aliasing_.get(), settings);
}

bool Specialization::match(std::span<const Datum> arguments, std::span<kr_tensor*> inputs) const {
  std::ranges::fill(inputs, nullptr);
  const auto fits = [&](const Pattern& pattern, const Datum& x) {
    return pattern.match(x, inputs);
  };
  const auto holds = [&](const Watched& x) { return match_parts(x.parts, x.container, inputs); };
  const auto keeps_form = [](const std::pair<Datum, Pattern>& weight) {
    kr_tensor* hole = nullptr;
    return weight.second.match(weight.first, {&hole, 1});
  };
  return std::ranges::equal(arguments_, arguments, fits) && std::ranges::all_of(state_, holds) &&
         std::ranges::all_of(idle_weights_, keeps_form) &&
         std::ranges::all_of(written_weights_, [&](auto& x) { return fits(x.second, x.first); }) &&
         std::ranges::all_of(unshifted_, [&](size_t i) { return inputs[i]->byte_offset == 0; }) &&
         has_current_weights() && are_apart(inputs);
}

bool Specialization::has_current_weights() const {
  return std::ranges::all_of(constants_, [](const Constant& constant) {
    const kr_tensor& now = *constant.tensor.raw();
    return now.storage == constant.storage && now.storage->version == constant.version &&
           now.keys == 0;
  });
}

// An array that is imported twice has two storages over one buffer.
bool Specialization::overlap(const kr_storage* left, const kr_storage* right) const {
  const auto start = [](const kr_storage* x) { return reinterpret_cast<uintptr_t>(x->handle); };
  return left == right || (has_addresses_ && start(left) < start(right) + right->nbytes &&
                           start(right) < start(left) + left->nbytes);
}

// The trace took its inputs to be different tensors, and those that it writes to share no memory.
bool Specialization::are_apart(std::span<kr_tensor* const> inputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const kr_storage* storage = inputs[i]->storage;
    for (size_t k = 0; k < i; ++k) {
      if (inputs[k] == inputs[i] ||
          ((is_written_[i] || is_written_[k]) && overlap(inputs[k]->storage, storage))) {
        return false;
      }
    }
    const auto is_hit = [&](const Constant& x) { return overlap(x.storage, storage); };
    if (is_written_[i] && std::ranges::any_of(constants_, is_hit)) {
      return false;
    }
  }
  return true;
}

std::vector<Tensor> Specialization::run(std::span<kr_tensor* const> inputs,
                                        const Settings& settings) const {
  Executor executor(plan_, settings);
  for (size_t i = 0; i < inputs.size(); ++i) {
    executor.set_input(i, Datum(Tensor::borrow(inputs[i])));
  }
  const Data results = executor.run_for_all();
  std::vector<Tensor> outputs(results.size());
  std::ranges::transform(results, outputs.begin(), &Datum::tensor);
  return outputs;
}

Data Specialization::next_state(std::span<const Tensor> outputs) const {
  Data values(updates_.size());
  std::ranges::transform(updates_, values.begin(),
                         [&](const Update& update) { return update.value.fill(outputs); });
  return values;
}

Data Specialization::present_state() const {
  Data values(updates_.size());
  std::ranges::transform(updates_, values.begin(), [](const Update& update) {
    return update.object.record().items[update.slot];
  });
  return values;
}

void Specialization::set_state(std::span<const Datum> values) const {
  for (size_t i = 0; i < updates_.size(); ++i) {
    updates_[i].object.record().items[updates_[i].slot] = values[i];
  }
}

}  // namespace keyrail::model
