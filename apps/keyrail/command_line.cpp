// The only file that includes CLI11, which is slow to compile.
#include "command_line.hpp"

#include "commands.hpp"
#include "commands/new.hpp"
#include "console.hpp"

#include <CLI/CLI.hpp>

namespace keyrail::cli {
namespace {

using Action = std::function<void()>;

constexpr const char* argument_help = R"(Each ARG is one of:
  FILE.npy           one tensor
  FILE.safetensors   keys 0, 1, ... fill the tensor inputs in order; other keys go by name
  a Python literal   16000, -0.5, True, None, "'text'", "[2, 3]"
With no ARG, the inputs that were saved with the model are used.)";

constexpr const char* explain_help =
    R"(With ARGs, the call is made and each step that it takes is shown. Each is one of:
  a tensor             "float32[2, 3]", "int64[]"
  a dtype              float16
  a Python literal     0.5, True, None, "'text'"
  a list of those      "[2, 3]", "[float32[2], float32[3]]"
  any of those, named  dim=1
With none, the steps that a call could take are shown, by dtype.)";

constexpr const char* examples = R"(Examples:
  keyrail run model.pt2 image.npy --mode logging
  keyrail run model.pt2 inputs.safetensors -o outputs.safetensors
  keyrail bench model.pt2 --threads 1
  keyrail explain aten::linear "float32[8, 64]" "float32[10, 64]"

`keyrail SUBCOMMAND --help` describes each. The exit status is 0 for success, 1 for a failure and
2 for wrong usage.)";

// CLI11 would take "-.5" and "-inf" for options and split "[2, 3]" at its commas. A space in front
// stops both, and a literal may start with one.
std::string shielded(const std::string& word) {
  const bool is_list = word.starts_with('[') && word.ends_with(']');
  return is_list || word.starts_with("-.") || word.starts_with("-inf") ? " " + word : word;
}

CLI::Validator accepting(bool (*accept)(const std::string&), const std::string& expected) {
  const auto complaint = [=](const std::string& given) {
    return accept(given) ? "" : text("expected ", expected, ", got \"", printable(given), "\"");
  };
  return {complaint, ""};
}

CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& type,
                      std::string& value, const std::string& help) {
  const auto is_given = [](const std::string& given) { return !given.empty(); };
  return command.add_option(name, value, help)
      ->type_name(type)
      ->check(accepting(is_given, "a name"));
}

void add_count(CLI::App& command, const std::string& name, uint32_t& value,
               const std::string& help) {
  const auto is_count = [](const std::string& given) {
    return given.size() <= 9 && given.find_first_not_of("0123456789") == std::string::npos &&
           given.find_first_not_of('0') != std::string::npos;
  };
  const auto keep = [&value](const std::string& given) { value = std::stoul(given); };
  command.add_option_function<std::string>(name, keep, help)
      ->type_name("N")
      ->check(accepting(is_count, "a whole number from 1 to 999999999"));
}

void add_model(CLI::App& command, std::string& model) {
  add_text(command, "MODEL", "", model, "A .pt2 file, a TorchScript archive or a saved script")
      ->required();
}

CLI::Option* add_method(CLI::App& command, std::string& method) {
  return add_text(command, "--method", "NAME", method, "The model's method (default: forward)");
}

void add_device(CLI::App& command, std::string& device) {
  add_text(command, "--device", "D", device, "One from `keyrail devices` (default: the host)");
}

void add_modes(CLI::App& command, std::vector<std::string>& modes) {
  command.add_option("--mode", modes, "Enter a mode, such as logging; may be repeated")
      ->type_name("NAME[:key=value,...]")
      ->allow_extra_args(false);
}

void add_json(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print JSON, for scripts");
}

void add_timeout(CLI::App& command, double& seconds) {
  const auto is_time = [](const std::string& given) {
    char* end = nullptr;
    return std::strtod(given.c_str(), &end) > 0 && *end == '\0';
  };
  const auto keep = [&seconds](const std::string& given) {
    seconds = std::strtod(given.c_str(), nullptr);
  };
  command
      .add_option_function<std::string>("--timeout", keep,
                                        "How long a library may take to start (default: 10)")
      ->type_name("SECONDS")
      ->check(accepting(is_time, "a number above 0"));
}

void add_fallback(CLI::App& command, Fallback& fallback) {
  static const std::map<std::string, Fallback> policies = {
      {"warn", Fallback::warn}, {"allow", Fallback::allow}, {"error", Fallback::error}};
  const auto is_policy = [](const std::string& given) { return policies.contains(given); };
  const auto keep = [&fallback](const std::string& given) { fallback = policies.at(given); };
  command
      .add_option_function<std::string>("--fallback", keep,
                                        "For operators that only the host can run (default: warn)")
      ->type_name("warn|allow|error")
      ->check(accepting(is_policy, "warn, allow or error"));
}

void add_run_options(CLI::App& command, RunOptions& options) {
  const auto is_tensor_file = [](const std::string& path) {
    return path.ends_with(".npy") || path.ends_with(".safetensors");
  };
  add_model(command, options.model);
  command.add_option("ARG", options.arguments, "The model's inputs")->type_name("");
  add_text(command, "-o,--output", "FILE", options.output,
           "Save the outputs in a .safetensors or .npy file")
      ->check(accepting(is_tensor_file, "a name that ends in .safetensors or .npy"));
  add_device(command, options.device);
  add_modes(command, options.modes);
  add_method(command, options.method);
  add_count(command, "--threads", options.threads, "The most threads to use (default: all cores)");
  add_fallback(command, options.fallback);
  add_text(command, "--wrap-weights", "TYPE", options.wrap_weights,
           "Hold the weight matrices in a wrapper type, such as int8_weight");
  command.add_flag("--no-optimize", options.no_optimize,
                   "Call each operator as the model wrote it");
  command.footer(argument_help);
}

void add_new_options(CLI::App& command, NewOptions& options) {
  const auto is_kind = [](const std::string& given) {
    return given == "backend" || given == "mode" || given == "subclass";
  };
  const auto is_language = [](const std::string& given) { return given == "c" || given == "cpp"; };
  add_text(command, "KIND", "", options.kind, "backend, mode or subclass")
      ->required()
      ->check(accepting(is_kind, "backend, mode or subclass"));
  command.add_option("NAME", options.name, "Of the folder, the plugin and what it provides")
      ->type_name("")
      ->required()
      ->check(accepting(is_plugin_name, "up to 64 letters, digits and _, with no digit first"));
  add_text(command, "--lang", "c|cpp", options.language, "Its language (default: c)")
      ->check(accepting(is_language, "c or cpp"));
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", text("keyrail ", api().version), "Print the version");
    app_.set_help_flag("-h,--help", "Print this help");
    app_.get_formatter()->column_width(32);
    app_.require_subcommand(0, 1);

    add_run_options(add("run", "Run a model and print or save its outputs", run, run_), run_);

    CLI::App& timing = add("bench", "Time a model's loading and its calls", bench, bench_);
    add_run_options(timing, bench_.run);
    add_count(timing, "--runs", bench_.runs, "The calls to time (default: a second's worth)");
    add_json(timing, bench_.json);

    CLI::App& graph =
        add("graph", "Print a model's operators, as written and optimised", show_graph, graph_);
    add_model(graph, graph_.model);
    graph.add_option("ARG", graph_.arguments, "The inputs to optimise for")->type_name("");
    add_device(graph, graph_.device);
    graph.add_flag("--no-optimize", graph_.no_optimize, "Print it only as written");
    add_method(graph, graph_.method);
    add_json(graph, graph_.json);

    add_inspector();

    CLI::App& again = add("replay", "Run one call that the compare mode saved", replay, replay_);
    add_text(again, "FILE", "", replay_.file, "The saved call")->required();
    add_text(again, "--device", "D", replay_.device, "Another device than the one it ran on");
    add_modes(again, replay_.modes);

    add_new_options(add("new", "Start a plugin of your own", write_project, new_), new_);
    app_.add_subcommand(names_.emplace_back("conform"), "Check a device against the host");

    // Set last, or the subcommands would inherit it.
    app_.footer(examples);
  }

  Action parse(const std::vector<std::string>& words) {
    if (!words.empty() && words.front() == "conform") {
      return [words] { conform({words.begin() + 1, words.end()}); };
    }
    std::vector<std::string> last_first;
    std::transform(words.rbegin(), words.rend(), std::back_inserter(last_first), shielded);
    try {
      app_.parse(last_first);
    } catch (const CLI::CallForHelp&) {
      return [help = app_.help()] { print(help); };
    } catch (const CLI::CallForVersion& version) {
      return [line = text(version.what(), "\n")] { print(line); };
    } catch (const CLI::ParseError& error) {
      refuse(words, error.what());
    }
    if (!action_) {
      refuse({}, "a subcommand is required");
    }
    return action_;
  }

 private:
  template <class Command, class Options>
  CLI::App& add(const std::string& name, const std::string& help, Command* command,
                const Options& options) {
    names_.push_back(name);
    return *app_.add_subcommand(name, help)->callback([this, command, &options] {
      action_ = [command, options] { command(options); };
    });
  }

  void add_inspector() {
    InspectorOptions& options = inspector_;
    const auto add_one = [&](const char* name, const char* help, auto* command) -> CLI::App& {
      CLI::App& added = add(name, help, command, options);
      add_timeout(added, options.timeout);
      add_json(added, options.json);
      return added;
    };
    const auto add_no_probe = [&](CLI::App& command) {
      command.add_flag("--no-probe", options.no_probe, "Read manifests only, and start no library");
    };

    add_no_probe(add_one("plugins", "List the plugins, and why any cannot be used", list_plugins));
    add_one("devices", "List the devices, and why any is unavailable", list_devices);

    CLI::App& ops = add_one("ops", "List the operators, and how a device runs each", list_ops);
    add_text(ops, "TEXT", "", options.subject, "Only operators whose name holds this");
    add_device(ops, options.device);
    CLI::Option* model = add_text(ops, "--model", "FILE", options.model,
                                  "Only those that a run of this model calls");
    ops.add_option("--input", options.arguments, "An input of the model, as for `keyrail run`")
        ->type_name("ARG")
        ->allow_extra_args(false)
        ->needs(model);
    add_method(ops, options.method)->needs(model);

    CLI::App& one = add_one("inspect", "Show all that one plugin holds and needs", inspect);
    add_text(one, "PLUGIN", "", options.subject, "Its name, or the path of its manifest")
        ->required();

    CLI::App& path = add_one("explain", "Show the path of a call, step by step", explain);
    add_text(path, "OP", "", options.subject, "An operator, such as aten::add.Tensor")->required();
    path.add_option("ARG", options.arguments, "Its arguments")->type_name("");
    add_device(path, options.device);
    add_modes(path, options.modes);
    path.footer(explain_help);

    CLI::App& check = add_one("validate", "Check a manifest, and its library against it", validate);
    add_text(check, "MANIFEST", "", options.subject, "A file NAME.keyrail.json")->required();
    add_no_probe(check);

    add_one("doctor", "Show where plugins are sought, which win, and what to mend", doctor);
  }

  [[noreturn]] void refuse(const std::vector<std::string>& words, std::string problem) const {
    if (const auto chosen = app_.get_subcommands(); !chosen.empty()) {
      throw UsageError(text(printable(problem), "\n  Run `keyrail ", chosen.front()->get_name(),
                            " --help` for its usage."));
    }
    if (!words.empty() && !words.front().starts_with('-')) {
      problem = text("there is no subcommand \"", words.front(), "\"");
    }
    throw UsageError(text(printable(problem), "\n  subcommands: ", names_,
                          ". Run `keyrail --help` for details."));
  }

  CLI::App app_{"Runs PyTorch models without PyTorch, on devices and under modes from plugins.",
                "keyrail"};
  std::vector<std::string> names_;
  RunOptions run_;
  BenchOptions bench_;
  ReplayOptions replay_;
  GraphOptions graph_;
  InspectorOptions inspector_;
  NewOptions new_;
  Action action_;
};

}  // namespace

std::function<void()> parse_command_line(const std::vector<std::string>& words) {
  return Parser().parse(words);
}

}  // namespace keyrail::cli
