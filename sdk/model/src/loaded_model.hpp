// What the C API needs of a model and its methods, whatever file they came from.
#pragma once

#include "execution/settings.hpp"

#include <keyrail/value_tree.hpp>

#include <functional>
#include <map>

namespace keyrail::model {

class Optimizer;
struct Invocation;

/// Contents by name.
using ExtraFiles = std::map<std::string, std::string, std::less<>>;

/// Fails for options that name no device, policy or wrapper. `options` may be NULL.
Settings read_settings(const kr_model_options* options);

/// The C API hands out its base.
class CallableMethod : public kr_method {
 public:
  CallableMethod() : kr_method(sized<kr_method>()) {}
  CallableMethod(const CallableMethod&) = delete;
  CallableMethod& operator=(const CallableMethod&) = delete;
  virtual ~CallableMethod() = default;

  /// Stores an owned value in each of `results`.
  virtual void run(std::span<const kr_value> arguments, kr_value* results) const = 0;
  /// See kr_method_call.
  virtual ValueTree call(const kr_tree& arguments) const = 0;
  virtual std::vector<Value> sample_inputs() const = 0;
  virtual std::string graph(kr_graph_format format) const = 0;

  using Examiner = std::function<void(Optimizer& optimizer, const Invocation& invocation)>;
  /// Checks the arguments as `run` does, and lends them, with the model's state, to `examine`.
  virtual void examine(std::span<const kr_value> arguments, const Examiner& examine) const = 0;
};

}  // namespace keyrail::model

struct kr_model {
  kr_model(const keyrail::model::Settings& settings,
           std::shared_ptr<const keyrail::model::ExtraFiles> extra_files)
      : settings_(settings), extra_files_(std::move(extra_files)) {}
  kr_model(const kr_model&) = delete;
  kr_model& operator=(const kr_model&) = delete;
  virtual ~kr_model() = default;

  virtual std::vector<std::string> method_names() const = 0;
  /// NULL if there is none. Threads may call it at once.
  virtual const keyrail::model::CallableMethod* find_method(std::string_view name) = 0;
  virtual std::unique_ptr<kr_model> clone() const = 0;
  virtual keyrail::ValueTree attribute(std::string_view path) const = 0;
  virtual void set_attribute(std::string_view path, const kr_tree& value) = 0;
  virtual void save(const std::string& path) const = 0;

  const keyrail::model::Settings& settings() const { return settings_; }
  const std::shared_ptr<const keyrail::model::ExtraFiles>& extra_files() const {
    return extra_files_;
  }

  void cancel() { cancellations_.fetch_add(1, std::memory_order_relaxed); }
  /// The settings, with a `progress` that fails once the model is cancelled from now on.
  keyrail::model::Settings begin_run() const {
    keyrail::model::Settings settings = settings_;
    settings.progress.cancellations = &cancellations_;
    settings.progress.seen = cancellations_.load(std::memory_order_relaxed);
    return settings;
  }

 private:
  keyrail::model::Settings settings_;
  std::shared_ptr<const keyrail::model::ExtraFiles> extra_files_;
  std::atomic<uint64_t> cancellations_ = 0;
};
