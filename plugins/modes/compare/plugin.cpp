// The compare mode. compare.keyrail.json describes its options.
#include <keyrail/call_text.hpp>
#include <keyrail/discovery.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>
#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/report_file.hpp>
#include <keyrail/scope.hpp>

#include "difference.hpp"
#include "saved_call.hpp"

#include <algorithm>
#include <set>

namespace keyrail::compare {
namespace {

/// A call's arguments, copied to a device.
class Copies {
 public:
  Copies(const Call& call, Device device) {
    // An empty tensor on another device may be a handle, as that of a compiled part is.
    const auto copy = [&](const Tensor& x) {
      if (x.device() == call.device()) {
        return copy_with_strides(x, device);
      }
      return x.numel() > 0 ? copy_with_strides(x, x.device()) : x;
    };
    for (const kr_value& value : call.args()) {
      Value copied = value.kind == KR_KIND_DEVICE ? Value(device) : map_tensors(value, copy);
      values_.push_back(owners_.emplace_back(std::move(copied)).raw());
    }
  }

  std::span<const kr_value> values() const { return values_; }

 private:
  std::vector<Value> owners_;
  std::vector<kr_value> values_;
};

bool is_written(const kr_argument* argument) {
  return (argument->flags & KR_ARGUMENT_WRITTEN) != 0;
}

// Views and the like need no backend, and `empty` gives no elements to compare.
bool is_backend_work(const Call& call) {
  return route(call.op(), call.device()).kind != RouteKind::any_device ||
         call.op().name() == "compiled::part";
}

std::string quoted_for_shell(std::string_view word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";
  if (word.find_first_not_of(plain) == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\'' ? "'\\''" : text(letter);
  }
  return quoted + "'";
}

// Empty for none.
std::string folder_option(const ModeOptions& options) {
  std::string folder = option(options, "save");
  if (folder == "none") {
    return "";
  }
  if (folder.empty()) {
    const char* temporary = api().setting("TMPDIR");
    return temporary != nullptr ? temporary : "/tmp";
  }
  check_folder(folder);
  return folder.starts_with('-') ? "./" + folder : folder;
}

class Compare : public Mode {
 public:
  explicit Compare(const ModeOptions& options)
      : reference_(options.contains("reference") ? Device(option(options, "reference")) : Device()),
        tolerance_{amount_option(options, "rtol"), amount_option(options, "atol")},
        stops_(option(options, "action") == "stop"),
        folder_(folder_option(options)),
        ignored_(option(options, "ignore")) {
    if (!reference_.has_data()) {
      fail(ErrorKind::value, reference_, " cannot be the reference: its tensors have no elements");
    }
    for (const char* name : {"reference", "rtol", "atol"}) {
      replay_mode_ += options.contains(name) ? text(",", name, "=", option(options, name)) : "";
    }
  }

  bool allows_in_place() const override { return true; }

  Results handle(Call& call) override {
    has_news_ = true;
    if (!can_compare(call)) {
      return call.proceed();
    }
    const Copies inputs(call, reference_);
    // The reference changes what the operator writes to, so it then needs copies of its own.
    const auto arguments = call.op().arguments();
    const bool writes = std::any_of(arguments.begin(), arguments.end(), is_written);
    const std::optional<Copies> spare =
        writes ? std::optional(Copies(call, reference_)) : std::nullopt;
    const Copies& used = writes ? *spare : inputs;

    Results results = call.proceed();
    call.device().synchronize();
    ++compared_;
    if (const auto found = first_difference(call, results, used.values())) {
      report({call, inputs.values(), results}, *found);
    }
    return results;
  }

  void leave() override {
    if (std::exchange(has_news_, false)) {
      const std::string summary =
          compared_ == 0
              ? text("no call could be compared with ", reference_, "; run on another device")
              : text(differing_, " of ", compared_, " calls differed from ", reference_);
      ReportFile("", "report", "").write(text("compare: ", summary, "\n"));
    }
  }

 private:
  bool can_compare(const Call& call) const {
    bool is_readable = call.device().has_data();
    for_each_tensor(call.args(), [&](const Tensor& x) { is_readable &= has_elements(x); });
    return is_readable && call.device() != reference_ && !call.op().is(KR_OP_RANDOM) &&
           !ignored_.match(call.op()) && is_backend_work(call);
  }

  // No other mode sees this call: it is not the program's.
  Results run_reference(const Call& call, std::span<const kr_value> args) const {
    const ExcludeKeys unseen(KR_KEY_DISPATCH_MODE);
    const Scope scope({.fallback = Fallback::allow});
    try {
      return call.op().call_boxed(args);
    } catch (const Error& error) {
      throw Error(
          error.kind(),
          text("it ran on ", call.device(), " but failed on the reference, ", reference_, ": ",
               error.message(), "\n  Pass over it with compare:ignore=", call.op().name()),
          "", text(call.op().name()));
    }
  }

  std::optional<std::string> first_difference(const Call& call, const Results& results,
                                              std::span<const kr_value> args) const {
    const Results expected = run_reference(call, args);
    for (size_t i = 0; i < args.size(); ++i) {
      const kr_argument* argument = call.op().arguments()[i];
      if (!is_written(argument)) {
        continue;
      }
      if (const auto found = difference(call.args()[i], args[i], tolerance_)) {
        return text(argument->name, " ", *found);
      }
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (is_written(call.op().results()[i])) {
        continue;
      }
      if (const auto found = difference(results[i], expected[i], tolerance_)) {
        return text(results.size() == 1 ? "the result " : text("result ", i, " "), *found);
      }
    }
    return std::nullopt;
  }

  void report(const FinishedCall& finished, const std::string& found) {
    const Call& call = finished.call;
    ++differing_;
    if (!stops_ && !reported_.insert(call.op().raw()).second) {
      return;
    }
    const std::string message = text(call.device(), " differs from ", reference_,
                                     "\n  call: ", describe(call), "\n  ", found, save(finished));
    if (stops_) {
      // A model adds the place.
      fail(ErrorKind::runtime, message);
    }
    const std::string place = call.site() != nullptr ? describe(*call.site()) : "";
    warn(call.op().name(), ": ", message, place.empty() ? "" : "\n  at ", place);
  }

  // Gives the report's line on it. A failure to save must not hide the difference.
  std::string save(const FinishedCall& finished) const {
    if (folder_.empty()) {
      return "";
    }
    try {
      const std::string path = save_call(finished, folder_);
      const char* plugins = api().setting("KEYRAIL_PLUGIN_PATH");
      return text(
          "\n  replay: ",
          plugins != nullptr ? text("KEYRAIL_PLUGIN_PATH=", quoted_for_shell(plugins), " ") : "",
          "keyrail replay ", quoted_for_shell(path), " --mode ", quoted_for_shell(replay_mode_));
    } catch (const Error& error) {
      return "\n  " + error.message();
    }
  }

  Device reference_;
  Tolerance tolerance_;
  bool stops_;
  std::string folder_;
  OperatorPatterns ignored_;
  std::string replay_mode_ = "compare:save=none";

  int64_t compared_ = 0;
  int64_t differing_ = 0;
  bool has_news_ = false;
  std::set<const kr_operator*> reported_;
};

}  // namespace
}  // namespace keyrail::compare

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<keyrail::compare::Compare>("compare"); }
