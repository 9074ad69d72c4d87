#include "strict_method.hpp"

#include "execution/layout.hpp"
#include "tracer.hpp"

#include <algorithm>
#include <cstring>

namespace keyrail::model {
namespace {

/// A stream has one for its first call and one for the rest.
constexpr size_t max_stages = 4;

Tensor zeros_like(const Tensor& form, IntList strides) {
  Tensor tensor = Tensor::empty(form.sizes(), strides, form.dtype());
  std::fill_n(tensor.bytes(), extent_of(tensor), std::byte{0});
  return tensor;
}

Value own_input(const kr_value& example) {
  if (example.kind == KR_KIND_TENSOR_LIST || example.kind == KR_KIND_LIST) {
    fail(ErrorKind::unsupported, "it takes a list, and not only tensors and plain values");
  }
  if (example.kind != KR_KIND_TENSOR) {
    return example;
  }
  const Tensor& form = unbox<Tensor>(example);
  const Tensor contiguous = Tensor::empty(form.sizes(), form.dtype());
  return zeros_like(contiguous, contiguous.strides());
}

bool has_form(const kr_tensor* given, const Tensor& form) {
  return given != nullptr && given->keys == 0 && given->dtype == form.raw()->dtype &&
         (given->flags & KR_TENSOR_CONTIGUOUS) != 0 && Device(given->device) == form.device() &&
         std::ranges::equal(std::span(given->sizes, given->ndim), form.sizes());
}

bool is_like(const kr_value& given, const Value& prepared) {
  if (given.kind != prepared.kind()) {
    return false;
  }
  switch (given.kind) {
    case KR_KIND_NONE:
      return true;
    case KR_KIND_TENSOR:
      return has_form(given.as.tensor, prepared.tensor());
    case KR_KIND_DEVICE:
      return unbox<Device>(given) == prepared.as<Device>();
    case KR_KIND_STRING:
      return unbox<std::string_view>(given) == prepared.as<std::string_view>();
    case KR_KIND_INT_LIST:
      return unbox<IntList>(given) == prepared.as<IntList>();
    case KR_KIND_FLOAT_LIST:
      return std::ranges::equal(unbox<FloatList>(given), prepared.as<FloatList>());
    default:
      return given.as.integer == prepared.raw().as.integer;
  }
}

void copy_elements(const Tensor& target, const Tensor& source) {
  check(api().storage_note_write(target.raw()->storage));
  if (source.numel() > 0) {
    std::memmove(target.bytes(), source.bytes(), source.nbytes());
  }
}

uint64_t references_to_tuples(const Datum& datum) {
  uint64_t count = 0;
  if (datum.is(script::Kind::tuple)) {
    count = __atomic_load_n(&datum.record().references, __ATOMIC_ACQUIRE);
    for (const Datum& item : datum.items()) {
      count += references_to_tuples(item);
    }
  }
  return count;
}

void gather_tensors(const kr_tree& tree, std::vector<Tensor>& tensors) {
  if (tree.kind == KR_STRUCTURE_LEAF) {
    tensors.push_back(unbox<Tensor>(tree.value));
  }
  for (const kr_tree& child : std::span(tree.children, tree.child_count)) {
    gather_tensors(child, tensors);
  }
}

}  // namespace

uint64_t StrictMethod::Outcome::count_references() const {
  uint64_t count = 0;
  for (const Tensor& output : outputs) {
    count += __atomic_load_n(&output.raw()->references, __ATOMIC_ACQUIRE) +
             bind_api().storage_references(output.raw()->storage);
  }
  for (const Datum& value : state) {
    count += references_to_tuples(value);
  }
  return count;
}

StrictMethod::Outcome StrictMethod::Stage::make_outcome() const {
  Outcome outcome{schedule->make_outputs(inputs), {}};
  outcome.state = specialization->next_state(outcome.outputs);
  outcome.own_references = outcome.count_references();
  return outcome;
}

StrictMethod::Outcome& StrictMethod::Stage::free_outcome() {
  const auto is_free = [](const Outcome& x) { return x.count_references() == x.own_references; };
  auto* const found = std::ranges::find_if(outcomes, is_free);
  // None is free only if the host has kept a part of the state, through an attribute or a clone.
  return found != outcomes.end() ? *found : outcomes[0] = make_outcome();
}

StrictMethod::StrictMethod(const CallableMethod& method, std::span<const kr_value> examples)
    : kr_prepared_method(sized<kr_prepared_method>()), method_(method) {
  try {
    inputs_.resize(examples.size());
    versions_.resize(examples.size());
    std::ranges::transform(examples, inputs_.begin(), own_input);
    method.examine({reinterpret_cast<const kr_value*>(inputs_.data()), inputs_.size()},
                   [&](const Optimizer& optimizer, const Invocation& invocation) {
                     add_stages(optimizer, invocation);
                   });
    describe_outputs();
  } catch (const Error& error) {
    throw Error(error.kind(), text("cannot prepare ", printable(method.name), ": ", error.what()),
                error.plugin());
  }
}

// Follows the state from call to call until its form repeats, and then puts it back.
void StrictMethod::add_stages(const Optimizer& optimizer, const Invocation& invocation) {
  if (!optimizer.settings().device.is_host()) {
    fail(ErrorKind::unsupported, "the model is not on the host");
  }
  arguments_.assign(invocation.arguments.begin(), invocation.arguments.end());
  std::vector<script::Data> earlier_states;
  earlier_states.reserve(max_stages);
  const auto restore = [&] {
    for (size_t i = earlier_states.size(); i-- > 0;) {
      stages_[i].specialization->set_state(earlier_states[i]);
    }
  };
  try {
    while (find_stage() == nullptr) {
      if (stages_.size() == max_stages) {
        fail(ErrorKind::unsupported, "a number or a shape in its state changes with every call");
      }
      add_stage(optimizer, invocation);
      const Stage& stage = stages_.back();
      earlier_states.push_back(stage.specialization->present_state());
      stage.specialization->set_state(stage.outcomes[0].state);
    }
  } catch (...) {
    restore();
    throw;
  }
  restore();
  const auto splits = [](const Stage& x) { return x.specialization->splits_state(); };
  const auto writes = [](const Stage& x) { return x.specialization->writes_to_inputs(); };
  if (std::ranges::any_of(stages_, splits) && std::ranges::any_of(stages_, writes)) {
    fail(ErrorKind::unsupported,
         "it writes in place, and stores a tensor that shares memory with another attribute");
  }
}

void StrictMethod::add_stage(const Optimizer& optimizer, const Invocation& invocation) {
  Stage stage{optimizer.specialize(invocation, Specialization::Outputs::separate)};
  stage.inputs.resize(stage.specialization->input_count());
  stage.specialization->match(arguments_, stage.inputs);
  stage.specialization->result().for_each_leaf([&](std::optional<size_t> hole) {
    if (!hole) {
      fail(ErrorKind::unsupported, "it returns more than tensors");
    }
    stage.results.push_back(*hole);
  });
  stage.schedule =
      std::make_unique<Schedule>(*stage.specialization, stage.inputs, optimizer.settings());
  stage.schedule->require_real_time();
  stage.outcomes = {stage.make_outcome(), stage.make_outcome()};
  warm_up(stage);
  stages_.push_back(std::move(stage));
}

// Touches every page, and gives each kernel its first run, on inputs that are nobody's.
void StrictMethod::warm_up(Stage& stage) {
  if (!arena_ || arena_.nbytes() < stage.schedule->arena_bytes()) {
    arena_ = Storage::allocate(Device(), stage.schedule->arena_bytes());
  }
  std::vector<Tensor> spares;
  spares.reserve(stage.inputs.size());
  for (kr_tensor* const& input : stage.inputs) {
    spares.push_back(zeros_like(Tensor::borrow(input), Tensor::borrow(input).strides()));
  }
  const Scope scope({.threads = 1});
  for (const Outcome& outcome : stage.outcomes) {
    stage.schedule->run({box(TensorList(spares)).as.tensors, spares.size()}, outcome.outputs,
                        arena_.handle(), {});
  }
}

void StrictMethod::describe_outputs() {
  const Stage& first = stages_.front();
  for (const size_t index : first.results) {
    const Tensor& output = first.outcomes[0].outputs[index];
    const Tensor& form = output_forms_.emplace_back(Tensor::empty(output.sizes(), output.dtype()));
    descriptions_.push_back(
        detail::describe(form.sizes(), nullptr, form.dtype(), form.device().raw()));
  }
  for (const Stage& stage : stages_) {
    if (!std::ranges::equal(stage.results, output_forms_, [&](size_t index, const Tensor& form) {
          return has_form(stage.outcomes[0].outputs[index].raw(), form);
        })) {
      fail(ErrorKind::unsupported, "its results change shape from one call to the next");
    }
  }
  description_pointers_.resize(descriptions_.size());
  std::ranges::transform(descriptions_, description_pointers_.begin(),
                         [](const kr_tensor_desc& description) { return &description; });
  output_count = descriptions_.size();
  outputs = description_pointers_.data();
}

StrictMethod::Stage* StrictMethod::find_stage() {
  const auto found = std::find_if(stages_.rbegin(), stages_.rend(), [&](Stage& stage) {
    return stage.specialization->match(arguments_, stage.inputs);
  });
  return found != stages_.rend() ? &*found : nullptr;
}

void StrictMethod::check_call(std::span<const kr_value> inputs,
                              std::span<kr_tensor* const> targets) const {
  if (inputs.size() != inputs_.size() || targets.size() != output_count) {
    fail(ErrorKind::type, printable(method_.name), " was prepared for ", inputs_.size(),
         " inputs and ", output_count, " outputs, but got ", inputs.size(), " and ",
         targets.size());
  }
  constexpr const char* demand = ". Tensors must be plain, contiguous and on the host.";
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!is_like(inputs[i], inputs_[i])) {
      fail(ErrorKind::value, "input ", i, " was prepared as ", describe(inputs_[i].raw()),
           ", but is ", describe(inputs[i]), demand);
    }
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!has_form(targets[i], output_forms_[i])) {
      fail(ErrorKind::value, "output ", i, " must be ", output_forms_[i], ", but is ",
           Tensor::borrow(targets[i]), demand);
    }
    check(api().storage_note_write(targets[i]->storage));
  }
}

void StrictMethod::run_into(std::span<const kr_value> inputs, std::span<kr_tensor* const> targets) {
  check_call(inputs, targets);
  if (!is_unobserved()) [[unlikely]] {
    return run_observed(inputs, targets);
  }
  Stage* stage = find_stage();
  if (stage == nullptr) [[unlikely]] {
    fail(ErrorKind::value, "the model's weights or the form of its state have changed since ",
         printable(method_.name), " was prepared: prepare it again");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs_[i].is_tensor()) {
      copy_elements(inputs_[i].tensor(), unbox<Tensor>(inputs[i]));
      versions_[i] = inputs_[i].tensor().raw()->storage->version;
    }
  }

  Scope scope({.threads = 1});
  scope.set_site(nullptr);
  const Outcome& outcome = stage->free_outcome();
  stage->schedule->run(stage->inputs, outcome.outputs, arena_.handle(), {});
  stage->specialization->set_state(outcome.state);

  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs_[i].is_tensor() && inputs_[i].tensor().raw()->storage->version != versions_[i]) {
      copy_elements(unbox<Tensor>(inputs[i]), inputs_[i].tensor());
    }
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    copy_elements(Tensor::borrow(targets[i]), outcome.outputs[stage->results[i]]);
  }
}

void StrictMethod::run_observed(std::span<const kr_value> inputs,
                                std::span<kr_tensor* const> targets) const {
  const ValueTree tree =
      method_.call({KR_STRUCTURE_LEAF, 0, nullptr, {}, box(List<kr_value>(inputs))});
  std::vector<Tensor> results;
  gather_tensors(tree.raw(), results);
  if (results.size() != targets.size()) {
    fail(ErrorKind::value, "expected ", targets.size(), " results, got ", results.size());
  }
  // A result may be an input, and so another output.
  const ExcludeKeys unseen(~kr_key_set{0});
  for (Tensor& result : results) {
    const Tensor copy = Tensor::empty(result.sizes(), result.dtype());
    copy_into(copy, result);
    result = copy;
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    copy_into(Tensor::borrow(targets[i]), results[i]);
  }
}

}  // namespace keyrail::model
