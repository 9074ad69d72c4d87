#pragma once

#include "recording.hpp"

#include <keyrail/bind.h>

namespace keyrail::model {

/// The core's table.
const kr_bind_api& bind_api();

/// What a schedule throws for a step that fails, as opposed to a run that is stopped.
struct KernelFailure : Error {
  using Error::Error;
};

/// A specialization on the host, with its checks made, its kernels chosen and a place in an arena
/// for each tensor. One thread at a time may run it.
class Schedule {
 public:
  /// `inputs` are a call's that it matches. Fails, naming the node, if there can be none.
  Schedule(const Specialization& specialization, std::span<kr_tensor* const> inputs,
           const Settings& settings);

  uint64_t arena_bytes() const { return arena_bytes_; }
  /// Fails, naming the first node whose kernel may allocate, lock, load or log.
  void require_real_time() const;

  /// The tensors that a run on these inputs is to fill.
  std::vector<Tensor> make_outputs(std::span<kr_tensor* const> inputs) const;
  /// `arena` has at least `arena_bytes`. It runs in the thread's scope, and allocates nothing
  /// itself.
  void run(std::span<kr_tensor* const> inputs, std::span<const Tensor> outputs, void* arena,
           const Progress& progress);

 private:
  struct Release {
    void operator()(kr_binding* binding) const { bind_api().release(binding); }
  };

  void place_buffers();
  void use_arena(void* arena);
  void bind_steps();
  /// For all but a bound kernel that has filled its destinations.
  void conclude(size_t step, kr_status status) const;

  Recording recording_;
  /// For each step. NULL for a check, which has no results and goes through the dispatcher.
  std::vector<std::unique_ptr<kr_binding, Release>> bindings_;
  std::vector<size_t> written_inputs_;
  /// The storages that lie in the arena, with their offsets.
  std::vector<std::pair<kr_storage*, uint64_t>> placed_;
  uint64_t arena_bytes_ = 0;
  void* arena_ = nullptr;
};

}  // namespace keyrail::model
