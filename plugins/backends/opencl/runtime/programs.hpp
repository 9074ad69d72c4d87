#pragma once

#include <keyrail/dims.hpp>
#include <keyrail/dtype.hpp>

#include <map>
#include <mutex>

#include "runtime/disk_cache.hpp"
#include "runtime/hardware.hpp"

namespace keyrail::opencl {

/// The kernel of that name in kernels/NAME.cl, built with int64, float32 or float64 as its Number.
struct KernelName {
  /// A literal.
  std::string_view name;
  DType number;

  auto operator<=>(const KernelName&) const = default;
};

/// Builds the kernels of one device as they are first needed, and launches them.
class Programs {
 public:
  using Bytes = std::span<const std::byte>;

  Programs(cl_context context, const Hardware& hardware) : context_(context), hardware_(hardware) {}

  /// Queues at least `count` work-items, in groups that always have one size.
  void launch(cl_command_queue queue, KernelName name, size_t count, List<Bytes> arguments);

 private:
  struct Kernel {
    Owned<cl_kernel> handle;
    size_t group_size;
  };

  const Kernel& find(KernelName name);
  Owned<cl_program> build(KernelName name);
  Owned<cl_program> compile(const std::string& source, const std::string& options) const;
  /// Null if the driver refuses it.
  Owned<cl_program> load(const std::string& binary, const std::string& options) const;

  cl_context context_;
  const Hardware& hardware_;

  /// Also held through a launch, since a kernel object holds its arguments.
  std::mutex mutex_;
  std::map<KernelName, Kernel> kernels_;
  DiskCache disk_;
};

}  // namespace keyrail::opencl
