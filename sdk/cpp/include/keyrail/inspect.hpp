// C++ over <keyrail/inspect.h>, which has the details of each function and field. What these
// return are copies, which do not follow later changes.
#pragma once

#include <keyrail/inspect.h>
#include <keyrail/discovery.hpp>

#include <functional>
#include <optional>

namespace keyrail {

/// The C table under this header.
const kr_inspect_api& inspect_api();

// ---- Folders and manifests. None of these loads a library. ----

struct FolderInfo {
  std::string path;
  bool exists;
  std::string fault;
  uint64_t manifest_count;
};

struct Claim {
  Provision what;
  std::string name;
  bool wins;
  std::string reason;
};

struct OptionInfo {
  std::string mode;
  std::string name;
  std::string description;
  std::optional<std::string> default_value;
  std::vector<std::string> choices;
};

struct ManifestInfo : PluginInfo {
  /// "1.0".
  std::string abi;
  std::string host_device;
  std::vector<std::string> requirements;
  std::vector<Claim> claims;
  std::vector<OptionInfo> options;
  /// Keys that this Keyrail ignores, as "provides.kernel".
  std::vector<std::string> unknown_keys = {};
};

std::vector<FolderInfo> folders();
/// Best first.
std::vector<ManifestInfo> manifests();
void rule_out(const std::string& manifest, const std::string& reason);

// ---- Libraries ----

struct KernelInfo {
  Operator op;
  std::string plugin;
  /// Empty for every device.
  std::string device;
  kr_dtype_set dtypes;
  uint32_t flags;
  uint32_t argument_count;
  bool prepares;
};

/// A device's own kernels, from every plugin: by operator name, and then in the order tried.
std::vector<KernelInfo> kernels_of(Device device);

/// From bool to complex128. Those that have no name here are left out.
std::vector<DType> dtypes_in(kr_dtype_set set);

struct Trial {
  /// Empty if the library could not be loaded.
  std::string abi;
  std::string failure;
  std::vector<std::string> mismatches;
  std::vector<Device> devices;
  std::vector<KernelInfo> kernels;
  std::vector<std::string> operators;
  std::vector<std::string> modes;
  std::vector<std::string> types;
  std::vector<std::string> keys;
};

/// For a child process: the library may crash or hang.
Trial try_plugin(const std::string& manifest);

// ---- Calls ----

enum class StepKind : kr_step_kind {
  function_mode = KR_STEP_FUNCTION_MODE,
  override = KR_STEP_OVERRIDE,
  key = KR_STEP_KEY,
  shape_rule = KR_STEP_SHAPE_RULE,
  adapter = KR_STEP_ADAPTER,
  passed_over = KR_STEP_PASSED_OVER,
  unpacking = KR_STEP_UNPACKING,
  decomposition = KR_STEP_DECOMPOSITION,
  dispatch_mode = KR_STEP_DISPATCH_MODE,
  wrapper = KR_STEP_WRAPPER,
  kernel = KR_STEP_KERNEL,
  fallback = KR_STEP_FALLBACK,
};

/// "function mode", "kernel" and so on.
std::string_view name_of(StepKind kind);

struct CallStep {
  StepKind kind;
  Operator op;
  Device device;
  uint32_t depth;
  /// "aten::mm(float32[2, 3], float32[3, 4])". Empty in `steps_of`.
  std::string call;
  kr_dtype_set dtypes;
  std::string plugin;
  std::string name;
  std::string reason;
};

/// The steps that a call on plain tensors could meet, under this thread's modes and keys.
std::vector<CallStep> steps_of(Operator op, Device device);

/// Shows each step of this thread's calls while it lives. A thread has one at a time.
class Trace {
 public:
  /// `visit` borrows the step. An exception from it becomes a warning.
  explicit Trace(std::function<void(const CallStep&)> visit);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

 private:
  std::function<void(const CallStep&)> visit_;
};

struct FallbackInfo {
  Operator op;
  Device device;
  kr_dtype_set dtypes;
  std::string reason;
  uint64_t calls;
  double seconds;
  uint64_t bytes;
};

/// What has fallen back on any thread, costliest first.
std::vector<FallbackInfo> fallbacks();
void clear_fallbacks();

}  // namespace keyrail
