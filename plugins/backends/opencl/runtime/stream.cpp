#include "runtime/stream.hpp"

#include "kernels/shared.h"

namespace keyrail::opencl {
namespace {

cl_mem buffer_of(const kr_storage* storage) { return static_cast<cl_mem>(storage->handle); }

std::byte* address_in(const kr_storage* storage, uint64_t offset) {
  return static_cast<std::byte*>(storage->handle) + offset;
}

Error error_of(const Fault& fault) {
  const auto* const op = reinterpret_cast<const char*>(fault.op);
  if (fault.kind == FAULT_DIVISION) {
    return {ErrorKind::value,
            "integer division by zero; convert to a floating dtype to get infinity or NaN instead",
            "", op};
  }
  return {ErrorKind::index,
          text("index ", fault.index, " is out of range for dimension ", fault.dim, " of size ",
               fault.size),
          "", op};
}

}  // namespace

Stream::Stream(cl_context context, cl_device_id device)
    : queue_(create("clCreateCommandQueue", clCreateCommandQueue, context, device, 0)),
      fault_record_(create("clCreateBuffer", clCreateBuffer, context, CL_MEM_READ_WRITE,
                           sizeof(Fault), nullptr)) {
  clear_fault();
}

void Stream::copy(const kr_copy& copy) {
  if (copy.direction == KR_COPY_WITHIN) {
    return verify(clEnqueueCopyBuffer(queue(), buffer_of(copy.source), buffer_of(copy.target),
                                      copy.source_offset, copy.target_offset, copy.nbytes, 0,
                                      nullptr, nullptr),
                  "clEnqueueCopyBuffer");
  }
  end_finished_transfers();

  // Made first, so that nothing can fail between the start of the copy and its being on the list.
  std::list<Transfer> transfer(1);
  cl_event done = nullptr;
  if (copy.direction == KR_COPY_FROM_HOST) {
    transfer.front().host = Storage::share(copy.source);
    verify(clEnqueueWriteBuffer(queue(), buffer_of(copy.target), CL_FALSE, copy.target_offset,
                                copy.nbytes, address_in(copy.source, copy.source_offset), 0,
                                nullptr, &done),
           "clEnqueueWriteBuffer");
  } else {
    transfer.front().host = Storage::share(copy.target);
    verify(clEnqueueReadBuffer(queue(), buffer_of(copy.source), CL_FALSE, copy.source_offset,
                               copy.nbytes, address_in(copy.target, copy.target_offset), 0, nullptr,
                               &done),
           "clEnqueueReadBuffer");
  }
  transfer.front().done.reset(done);
  const std::lock_guard lock(mutex_);
  transfers_.splice(transfers_.end(), transfer);
}

// Another queue may wait for an event only once its own has been flushed.
Owned<cl_event> Stream::record() const {
  cl_event handle = nullptr;
  verify(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &handle), "clEnqueueMarkerWithWaitList");
  Owned<cl_event> event(handle);
  verify(clFlush(queue()), "clFlush");
  return event;
}

void Stream::await(cl_event event) const {
  verify(clEnqueueBarrierWithWaitList(queue(), 1, &event, nullptr), "clEnqueueBarrierWithWaitList");
}

// The queue is in order, so reading the record is also the wait.
void Stream::wait() {
  Fault fault{};
  verify(clEnqueueReadBuffer(queue(), fault_record(), CL_TRUE, 0, sizeof(fault), &fault, 0, nullptr,
                             nullptr),
         "clEnqueueReadBuffer");
  end_finished_transfers();
  if (fault.kind != FAULT_NONE) {
    clear_fault();
    throw error_of(fault);
  }
}

void Stream::end_finished_transfers() {
  // Dies after the lock: releasing a storage can run its owner's code.
  std::list<Transfer> finished;
  const std::lock_guard lock(mutex_);
  while (!transfers_.empty()) {
    const auto status =
        query<cl_int>("clGetEventInfo", clGetEventInfo, transfers_.front().done.get(),
                      CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE) {
      return;
    }
    finished.splice(finished.end(), transfers_, transfers_.begin());
    verify(status, "a copy to or from the host");
  }
}

void Stream::clear_fault() const {
  const cl_int zero = 0;
  verify(clEnqueueFillBuffer(queue(), fault_record(), &zero, sizeof(zero), 0, sizeof(Fault), 0,
                             nullptr, nullptr),
         "clEnqueueFillBuffer");
}

}  // namespace keyrail::opencl
