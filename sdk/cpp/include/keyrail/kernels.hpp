#pragma once

#include <keyrail/closure.hpp>

namespace keyrail {

/// kr_kernel_def describes each of these.
struct KernelOptions {
  kr_dtype_set dtypes = 0;
  /// `prepare_with<function>`.
  decltype(kr_kernel_def::prepare) prepare = nullptr;
  uint32_t flags = 0;
};

/// Registers a starting plugin's kernels for one device. Of two for one operator, the first that
/// takes a call serves it. It is valid while its Plugin is.
class Kernels {
 public:
  Kernels(kr_plugin* plugin, const char* device) : plugin_(plugin), device_(device) {}

  /// `schema` is the one that the kernel was written for, namespace included.
  template <class Function>
  void add(const char* schema, Function function, const KernelOptions& options = {}) const {
    add_closure(schema, closure(std::move(function)), options);
  }

 private:
  void add_closure(const char* schema, kr_closure run, const KernelOptions& options) const;

  kr_plugin* plugin_;
  const char* device_;
};

}  // namespace keyrail
