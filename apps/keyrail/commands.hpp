// The subcommands and their options. Each has a file in commands/, and throws to fail.
#pragma once

#include <keyrail/scope.hpp>

#include <string>
#include <vector>

namespace keyrail::cli {

struct RunOptions {
  std::string model;
  std::vector<std::string> arguments;
  /// Empty, or ends in .npy or .safetensors.
  std::string output;
  /// Empty for the host.
  std::string device;
  std::vector<std::string> modes;
  std::string method = "forward";
  uint32_t threads = 0;
  Fallback fallback = Fallback::warn;
  std::string wrap_weights;
  bool no_optimize = false;
};

struct BenchOptions {
  RunOptions run;
  /// 0 for as many as fit in about a second.
  uint32_t runs = 0;
  bool json = false;
};

struct ReplayOptions {
  std::string file;
  /// Empty for the one that the call ran on.
  std::string device;
  std::vector<std::string> modes;
};

struct GraphOptions {
  std::string model;
  std::vector<std::string> arguments;
  std::string device;
  std::string method = "forward";
  bool no_optimize = false;
  bool json = false;
};

/// How long a child process may take over a library, unless `--timeout` says otherwise.
inline constexpr double default_timeout = 10;

/// Each of the inspector's subcommands has some of these.
struct InspectorOptions {
  /// A plugin, a manifest, an operator or a part of operators' names.
  std::string subject;
  std::vector<std::string> arguments;
  std::string device;
  std::vector<std::string> modes;
  std::string model;
  std::string method = "forward";
  /// In seconds.
  double timeout = default_timeout;
  bool no_probe = false;
  bool json = false;
};

void run(const RunOptions& options);
void bench(const BenchOptions& options);
void replay(const ReplayOptions& options);
/// Becomes the program keyrail-conform, which reads these options.
void conform(const std::vector<std::string>& words);
void show_graph(const GraphOptions& options);
void list_plugins(const InspectorOptions& options);
void list_devices(const InspectorOptions& options);
void list_ops(const InspectorOptions& options);
void inspect(const InspectorOptions& options);
void explain(const InspectorOptions& options);
void validate(const InspectorOptions& options);
void doctor(const InspectorOptions& options);

}  // namespace keyrail::cli
