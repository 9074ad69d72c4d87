#include "backend/stream.hpp"

#include <keyrail/error.hpp>

#include <atomic>

namespace keyrail::gpu {

Stream::Stream()
    : native_(runtime::create_stream()),
      claim_(static_cast<uint32_t*>(runtime::allocate(sizeof(uint32_t)))),
      record_(new (runtime::allocate_pinned(sizeof(Fault))) Fault{}) {
  if (claim_ == nullptr) {
    fail(ErrorKind::memory, "the GPU has no room for another stream");
  }
  forget_fault();
}

void Stream::throw_fault() {
  // Of the threads that wait on one stream, only one takes the fault.
  const FaultKind kind = std::atomic_ref(record_->kind).exchange(FaultKind::none);
  if (kind == FaultKind::none) {
    return;
  }
  const Fault fault = *record_;
  forget_fault();
  if (kind == FaultKind::index_out_of_range) {
    throw Error(ErrorKind::index,
                text("index ", fault.index, " is out of range for dimension ", fault.dim,
                     " of size ", fault.size),
                "", fault.op);
  }
  throw Error(
      ErrorKind::value,
      "integer division by zero; convert to a floating dtype to get infinity or NaN instead", "",
      fault.op);
}

void Stream::forget_fault() {
  std::atomic_ref(record_->kind).store(FaultKind::none);
  runtime::clear(claim_, sizeof(uint32_t), native_);
}

}  // namespace keyrail::gpu
