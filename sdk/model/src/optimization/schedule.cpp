#include "schedule.hpp"

#include "arena.hpp"
#include "execution/layout.hpp"
#include "graph/printing.hpp"

#include <algorithm>

namespace keyrail::model {
namespace {

using Buffer = Recording::Buffer;
using Role = Buffer::Role;

const kr_value* raw(const std::vector<Value>& values) {
  return reinterpret_cast<const kr_value*>(values.data());
}

std::string place_of(const Recording::Step& step) {
  const std::string site = to_text(step.site);
  return site.empty() ? "" : "\n  at " + site;
}

}  // namespace

const kr_bind_api& bind_api() {
  static const auto* const table =
      static_cast<const kr_bind_api*>(api().extension(KR_BIND_EXTENSION));
  return *table;
}

Schedule::Schedule(const Specialization& specialization, std::span<kr_tensor* const> inputs,
                   const Settings& settings)
    : recording_(record(specialization, inputs, settings)) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (specialization.writes_to(i)) {
      written_inputs_.push_back(i);
    }
  }
  place_buffers();

  // Shape rules look for overlaps by address, so the buffers need true ones. None is touched.
  const Scope scope(settings.scope);
  const Storage arena = Storage::allocate(settings.device, arena_bytes_);
  use_arena(arena.handle());
  std::vector<Storage> outputs;
  for (const Buffer& buffer : recording_.buffers) {
    if (buffer.role == Role::computed && buffer.is_output) {
      outputs.push_back(Storage::allocate(settings.device, buffer.storage.nbytes()));
      bind_api().redirect(buffer.storage.raw(), outputs.back().handle());
    }
  }
  bind_steps();
}

void Schedule::place_buffers() {
  std::vector<Lease> leases;
  for (const Buffer& buffer : recording_.buffers) {
    if (buffer.role == Role::computed && !buffer.is_output && buffer.first <= buffer.last) {
      leases.push_back({buffer.storage.nbytes(), buffer.first, buffer.last});
      placed_.emplace_back(buffer.storage.raw(), 0);
    }
  }
  const ArenaLayout layout = lay_out(leases);
  for (size_t i = 0; i < placed_.size(); ++i) {
    placed_[i].second = layout.offsets[i];
  }
  arena_bytes_ = layout.nbytes;
}

void Schedule::use_arena(void* arena) {
  if (std::exchange(arena_, arena) != arena) {
    for (const auto& [storage, offset] : placed_) {
      bind_api().redirect(storage, static_cast<std::byte*>(arena) + offset);
    }
  }
}

void Schedule::bind_steps() {
  bindings_.reserve(recording_.steps.size());
  for (const Recording::Step& step : recording_.steps) {
    kr_binding* binding = nullptr;
    if (!step.results.empty()) {
      check(bind_api().bind(step.op.raw(), raw(step.arguments), raw(step.results), &binding));
      if (binding == nullptr) {
        fail(ErrorKind::unsupported, step.op.name(), " has no kernel that can be bound",
             place_of(step));
      }
    }
    bindings_.emplace_back(binding);
  }
}

void Schedule::require_real_time() const {
  for (size_t i = 0; i < bindings_.size(); ++i) {
    if (!bindings_[i] || (bindings_[i]->flags & KR_KERNEL_REAL_TIME) == 0) {
      const Recording::Step& step = recording_.steps[i];
      const List<kr_value> arguments = std::span(raw(step.arguments), step.arguments.size());
      fail(ErrorKind::unsupported, "the kernel for ", step.op.name(), describe(box(arguments)),
           " may allocate or lock", place_of(step));
    }
  }
}

std::vector<Tensor> Schedule::make_outputs(std::span<kr_tensor* const> inputs) const {
  std::vector<Tensor> outputs;
  outputs.reserve(recording_.outputs.size());
  for (const auto& [index, view, is_input] : recording_.outputs) {
    const Buffer& buffer = recording_.buffers[index];
    Storage storage = buffer.storage;
    int64_t offset = view.storage_offset();
    if (buffer.role == Role::input) {
      const Tensor& input = Tensor::borrow(inputs[buffer.index]);
      if (is_input) {
        outputs.push_back(input);
        continue;
      }
      storage = input.storage();
      offset += static_cast<int64_t>(input.byte_offset() / view.element_size());
    } else if (buffer.role == Role::computed) {
      const auto first = std::ranges::find(recording_.outputs, index, &Recording::Output::buffer);
      const auto earlier = static_cast<size_t>(first - recording_.outputs.begin());
      storage = earlier < outputs.size() ? outputs[earlier].storage()
                                         : Storage::allocate(view.device(), storage.nbytes());
    }
    outputs.push_back(Tensor::over(storage, view.dtype(), view.sizes(), view.strides(), offset));
  }
  return outputs;
}

void Schedule::run(std::span<kr_tensor* const> inputs, std::span<const Tensor> outputs, void* arena,
                   const Progress& progress) {
  const kr_bind_api& bind = bind_api();
  use_arena(arena);
  for (size_t i = 0; i < inputs.size(); ++i) {
    bind.redirect(recording_.buffers[i].storage.raw(), Tensor::borrow(inputs[i]).bytes());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Buffer& buffer = recording_.buffers[recording_.outputs[i].buffer];
    if (buffer.role == Role::computed) {
      bind.redirect(buffer.storage.raw(), outputs[i].raw()->storage->handle);
    }
  }
  for (const size_t i : written_inputs_) {
    check(api().storage_note_write(inputs[i]->storage));
  }

  const size_t count = bindings_.size();
  for (size_t i = 0; i < count; ++i) {
    progress.report(KR_STAGE_RUN, i, count);
    const kr_status status = bindings_[i] ? bind.run(bindings_[i].get()) : kr_status{KR_DECLINED};
    if (status != KR_OK) [[unlikely]] {
      conclude(i, status);
    }
  }
  progress.report(KR_STAGE_RUN, count, count);
}

void Schedule::conclude(size_t step, kr_status status) const {
  const Recording::Step& recorded = recording_.steps[step];
  try {
    check(status);
    if (!bindings_[step]) {
      recorded.op.call_boxed({raw(recorded.arguments), recorded.arguments.size()});
    }
    for (size_t i = 0; i < recorded.results.size(); ++i) {
      const Tensor& given = unbox<Tensor>(bindings_[step]->results[i]);
      if (!given.is(recorded.results[i].tensor())) {
        copy_into(recorded.results[i].tensor(), given);
      }
    }
  } catch (const Error& error) {
    throw KernelFailure(error.kind(), error.message() + place_of(recorded), error.plugin(),
                        error.op());
  }
}

}  // namespace keyrail::model
