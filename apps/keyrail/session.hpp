#pragma once

#include "binding.hpp"
#include "commands.hpp"
#include "modes.hpp"
#include "progress.hpp"

#include <keyrail/model.hpp>

namespace keyrail::cli {

/// What `run` and `bench` share: a loaded model with its inputs on the device, and its modes.
class Session {
 public:
  /// Checks all that it can, the output file too, before any long work.
  explicit Session(const RunOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  Device device() const { return model_.device(); }
  /// With the start of the plugins that the model needs.
  Clock::duration load_time() const { return load_time_; }

  /// Enters the modes around `body`, in the order given.
  void under_modes(const std::function<void()>& body) const;
  /// Calls the model and waits for the device.
  Output call() const;
  /// To the file of `-o`.
  void save(const Output& output) const;
  /// Under `--fallback warn`.
  void report_fallbacks() const;

  /// Takes over the bar, which until then follows each call. A mode may write to the terminal at
  /// any time, so under one there is no bar.
  void show_progress(std::string_view activity, uint64_t done, uint64_t total);

 private:
  Model load();
  Inputs sample_inputs() const;

  const RunOptions& options_;
  /// Covers the copies of inputs and outputs too, which the model's own settings would not.
  Scope scope_;
  Progress progress_;
  std::vector<ModeRef> modes_;
  bool has_modes_;
  bool show_calls_;
  Clock::duration load_time_{};
  Model model_;
  Method method_;
  Inputs inputs_;
};

/// Before any library is loaded: rules out those that the run can do without, if they crash or
/// hang.
void screen_plugins(const RunOptions& options);

/// As Model::method, with the model's path in its error.
Method find_method(const Model& model, const std::string& path, const std::string& name);

}  // namespace keyrail::cli
