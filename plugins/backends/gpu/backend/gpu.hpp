#pragma once

#include <keyrail/api.hpp>

#include <atomic>
#include <deque>

#include "backend/allocator.hpp"
#include "backend/loans.hpp"
#include "backend/staging.hpp"
#include "backend/stream.hpp"

namespace keyrail::gpu {

/// One device. Nothing on it is touched until a stream is needed.
class Gpu {
 public:
  explicit Gpu(runtime::Properties properties)
      : properties_(std::move(properties)), ended_loans_(properties_.memory_bytes) {}

  /// Found on first use, and never destroyed: a tensor may outlive main().
  static std::deque<Gpu>& all();

  const runtime::Properties& properties() const { return properties_; }
  Allocator& allocator() { return allocator_; }
  Staging& staging() { return staging_; }
  EndedLoans& ended_loans() { return ended_loans_; }

  // The device must be selected for the rest.

  /// Null is the default stream.
  Stream& stream(kr_stream handle);
  kr_stream open_stream();
  /// Waits for it, and keeps it for the next `open_stream` along with the blocks freed on it.
  void close_stream(kr_stream handle);
  /// Then throws the stream's fault, if it has one.
  void wait(Stream& stream);

 private:
  runtime::Properties properties_;
  Allocator allocator_;
  Staging staging_;
  EndedLoans ended_loans_;

  std::mutex mutex_;
  std::deque<Stream> streams_;
  std::vector<kr_stream> closed_;
  std::atomic<kr_stream> default_ = nullptr;
};

/// Selects a device while it lives, and then the one that the host program had selected.
class Selected {
 public:
  explicit Selected(uint32_t index);
  Selected(const Selected&) = delete;
  Selected& operator=(const Selected&) = delete;
  ~Selected();

  Gpu* operator->() const { return &gpu_; }

 private:
  Gpu& gpu_;
  /// Negative if nothing had to change.
  int before_ = -1;
};

}  // namespace keyrail::gpu
