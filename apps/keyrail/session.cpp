#include "session.hpp"

#include "environment.hpp"
#include "fallback_report.hpp"
#include "inspector/prober.hpp"
#include "results.hpp"
#include "start_watch.hpp"

#include <keyrail/tensor_files.hpp>

#include <algorithm>

namespace keyrail::cli {
namespace {

bool environment_sets_modes() { return !modes_in_environment().empty(); }

// The model's own errors at run time do not name its file.
[[noreturn]] void fail_in(const std::string& model, const Error& error,
                          const std::string& detail = {}) {
  throw Error(error.kind(), text(printable(model), ": ", error.what(), detail), error.plugin());
}

}  // namespace

Session::Session(const RunOptions& options)
    : options_(options),
      scope_({options.threads, options.fallback}),
      modes_(create_modes(options.modes)),
      has_modes_(!modes_.empty() || environment_sets_modes()),
      show_calls_(!has_modes_),
      model_(load()),
      method_(find_method(model_, options.model, options.method)) {
  check_results_fit(options.output, method_);
  const std::vector<Argument> arguments = read_arguments(options.arguments);
  try {
    inputs_ = options.arguments.empty() ? sample_inputs() : bind_arguments(method_, arguments);
    for (Value& value : inputs_.values) {
      if (value.is_tensor()) {
        value = value.tensor().to(device());
      }
    }
    device().synchronize();
  } catch (const Error& error) {
    fail_in(options.model, error);
  }
}

Model Session::load() {
  if (!options_.output.empty()) {
    check_writable(options_.output);
  }
  ModelOptions settings{.device = options_.device,
                        .wrap_weights = options_.wrap_weights,
                        .optimize = !options_.no_optimize};
  if (progress_.enabled() && !environment_sets_modes()) {
    settings.progress = [this](ModelStage stage, uint64_t done, uint64_t total) {
      if (stage == ModelStage::load || show_calls_) {
        progress_.update(stage == ModelStage::load ? "loading" : "running", done, total);
      }
    };
  }

  const Clock::time_point start = Clock::now();
  // Found first, so that its error is not laid at the model's door.
  const Device device = start_device(options_.device);
  Model model = Model::load(options_.model, settings);
  device.synchronize();
  load_time_ = Clock::now() - start;
  return model;
}

Inputs Session::sample_inputs() const {
  const auto has_default = [](const kr_slot* slot) {
    return (slot->flags & KR_SLOT_HAS_DEFAULT) != 0;
  };
  if (std::ranges::all_of(method_.inputs(), has_default)) {
    return {};
  }
  try {
    return {method_.sample_inputs(), {}};
  } catch (const Error& error) {
    fail(error.kind(), error.what(),
         "\n  Give its inputs as arguments: `keyrail graph` lists them.");
  }
}

void Session::under_modes(const std::function<void()>& body) const { run_under(modes_, body); }

Output Session::call() const {
  try {
    Output output = method_.run(inputs_.values);
    device().synchronize();
    return output;
  } catch (const Error& error) {
    const bool blames_inputs = !inputs_.sources.empty() && (error.kind() == ErrorKind::type ||
                                                            error.kind() == ErrorKind::value ||
                                                            error.kind() == ErrorKind::index);
    fail_in(options_.model, error, blames_inputs ? text("\n  given: ", inputs_.sources) : "");
  }
}

void Session::save(const Output& output) const { save_results(options_.output, output); }

void Session::report_fallbacks() const {
  if (options_.fallback == Fallback::warn) {
    cli::report_fallbacks();
  }
}

void Session::show_progress(std::string_view activity, uint64_t done, uint64_t total) {
  show_calls_ = false;
  if (!has_modes_) {
    progress_.update(activity, done, total);
  }
}

void screen_plugins(const RunOptions& options) {
  Prober(default_timeout).probe_dispensable(options.device, options.modes);
}

Method find_method(const Model& model, const std::string& path, const std::string& name) {
  try {
    return model.method(name);
  } catch (const Error& error) {
    fail_in(path, error);
  }
}

}  // namespace keyrail::cli
