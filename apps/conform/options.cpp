#include "options.hpp"

#include <keyrail/text.hpp>

#include <getopt.h>
#include <algorithm>
#include <charconv>

namespace keyrail::conform {

const char* const usage = R"(Check a device's memory, copies, streams and kernels against the host
Usage: keyrail conform [OPTIONS]

Options:
  -h,--help         Print this help
  --device D        One from `keyrail devices` (default: the host)
  --filter TEXT     Only cases whose name holds this; * stands for any text; may be repeated
  --case NAME       Only this case, such as aten::add.Tensor/float32/7
  --seed N          Draw other sizes and values (default: 0)
  --cases N         The cases for each kernel and dtype (default: 48)
  --sample N        Run one in N of the kernels' cases
  --timeout SECONDS How long a case may take before it has hung (default: 60)
  --strict          Fail if a kernel could not be checked
  --perf            Also time each kernel on a large case, beside the host
  --verbose         List every case, and every failure
  --junit FILE      Write a JUnit report
  --json            Print JSON, for scripts

The exit status is 0 if nothing failed, 1 if something did and 2 for wrong usage.
)";

namespace {

[[noreturn]] void refuse(const std::string& problem) {
  throw UsageError(printable(problem) + "\n  Run `keyrail conform --help` for its usage.");
}

uint64_t number(std::string_view name, std::string_view given, uint64_t least, uint64_t most) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(given.begin(), given.end(), value);
  if (error != std::errc() || end != given.end() || value < least || value > most) {
    refuse(text("--", name, ": expected a whole number from ", least, " to ", most, ", got \"",
                given, "\""));
  }
  return value;
}

void set(Options& options, std::string_view name, std::string_view given) {
  constexpr uint64_t most = 100'000;
  if (given.empty()) {
    refuse(text("--", name, ": expected a value, got \"\""));
  }
  if (name == "device") {
    options.device = given;
  } else if (name == "filter") {
    options.filters.emplace_back(given);
  } else if (name == "case") {
    options.only_case = given;
  } else if (name == "junit") {
    options.junit = given;
  } else if (name == "seed") {
    options.seed = number(name, given, 0, UINT64_MAX);
  } else if (name == "cases") {
    options.cases = number(name, given, 1, most);
  } else if (name == "sample") {
    options.sample = number(name, given, 1, most);
  } else {
    options.timeout_seconds = number(name, given, 1, most);
  }
}

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_.:/-").find(letter) != std::string::npos;
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) {
    return word;
  }
  std::string out = "'";
  for (const char letter : word) {
    out += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return out + "'";
}

}  // namespace

Options parse_options(int argc, char** argv) {
  Options options;
  const std::pair<const char*, bool*> flags[] = {{"help", &options.help},
                                                 {"json", &options.json},
                                                 {"perf", &options.perf},
                                                 {"strict", &options.strict},
                                                 {"verbose", &options.verbose}};
  std::vector<option> known;
  for (const auto& flag : flags) {
    known.push_back({flag.first, no_argument, nullptr, 0});
  }
  for (const char* name :
       {"device", "filter", "case", "junit", "seed", "cases", "sample", "timeout"}) {
    known.push_back({name, required_argument, nullptr, 0});
  }
  known.push_back({});

  for (int index = 0, found = 0, word = 1;
       (found = getopt_long(argc, argv, "+:h", known.data(), &index)) >= 0;
       index = 0, word = optind) {
    if (found == ':') {
      refuse(text(argv[optind - 1], " needs a value"));
    }
    if (found == '?') {
      refuse(text("there is no option ",
                  optopt != 0 ? text('-', static_cast<char>(optopt)) : text(argv[optind - 1])));
    }
    // getopt takes abbreviations, which a later release's options could make ambiguous.
    if (found == 0 && !std::string_view(argv[word]).substr(2).starts_with(known[index].name)) {
      refuse(text("there is no option ", argv[word]));
    }
    if (known[index].has_arg == no_argument) {
      *flags[index].second = true;
    } else {
      set(options, known[index].name, optarg);
    }
  }
  if (optind < argc) {
    refuse(text("\"", argv[optind], "\" was not expected"));
  }
  return options;
}

std::string command_for(const Options& options, const std::string& case_name) {
  const std::string device = options.device.empty() ? "" : " --device " + quoted(options.device);
  return text("keyrail conform", device, " --seed ", options.seed, " --case ", quoted(case_name));
}

}  // namespace keyrail::conform
