#pragma once

#include <deque>

#include "runtime/pool.hpp"
#include "runtime/programs.hpp"
#include "runtime/stream.hpp"

namespace keyrail::opencl {

/// A device that is in use. Neither it nor its streams are ever destroyed: a buffer may outlive the
/// stream that allocated it, and main() too.
class Context {
 public:
  /// Made on first use.
  static Context& of(uint32_t index);

  const Hardware& hardware() const { return hardware_; }
  Pool& pool() { return pool_; }
  Programs& programs() { return programs_; }

  /// Null is the default stream.
  Stream& stream(kr_stream handle);
  kr_stream open_stream();
  /// Keeps it for the next `open_stream`, with the buffers that were freed on it.
  void close_stream(kr_stream handle);

 private:
  explicit Context(const Hardware& hardware);

  const Hardware& hardware_;
  Owned<cl_context> handle_;
  Pool pool_;
  Programs programs_;
  Stream default_stream_;

  std::mutex mutex_;
  std::deque<Stream> streams_;
  std::vector<kr_stream> closed_;
};

}  // namespace keyrail::opencl
