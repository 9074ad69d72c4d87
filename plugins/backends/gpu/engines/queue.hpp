#pragma once

#include <keyrail/call.hpp>

#include "backend/gpu.hpp"
#include "engines/geometry.hpp"

namespace keyrail::gpu {

/// The first parameter of every operator's function: the call, with its device selected.
/// Temporaries are ordinary tensors, and may die as soon as the work that uses them is queued.
class Queue : public Call {
 public:
  Queue(const kr_call* raw, const kr_value* args, kr_value* slots)
      : Call(raw, args, slots), gpu_(raw->device.index), stream_(gpu_->stream(raw->stream)) {}

  const runtime::Properties& properties() const { return gpu_->properties(); }
  runtime::Stream native_stream() const { return stream_.native(); }
  FaultSink faults() const { return stream_.faults(op().raw()->name); }

  Tensor empty(IntList sizes, DType dtype) const { return Tensor::empty(sizes, dtype, device()); }
  /// Uninitialised memory that lasts until the call returns. Null for 0 bytes.
  void* scratch(uint64_t nbytes);

  /// See walk_of.
  Walk walk(const Loop& loop, int width = 1);

  /// Does nothing for 0 blocks.
  template <class Args>
  void launch(Kernel<Args> kernel, const Args& args, int64_t blocks, int parts = 1,
              int threads = block_threads) const {
    launch_erased(kernel.address, std::as_bytes(std::span(&args, 1)), blocks, parts, threads);
  }

  /// For a kernel with a thread for each of `count` positions.
  template <class Args>
  void launch_for_each(Kernel<Args> kernel, const Args& args, int64_t count) const {
    launch(kernel, args, pieces(count, block_threads));
  }

 private:
  void launch_erased(const void* kernel, std::span<const std::byte> args, int64_t blocks, int parts,
                     int threads) const;

  Selected gpu_;
  Stream& stream_;
  std::vector<Storage> scratch_;
};

}  // namespace keyrail::gpu
