#include "run/plan.hpp"

#include "child_process.hpp"
#include "device/checks.hpp"
#include "run/supervisor.hpp"

#include <keyrail/inspect.hpp>

#include <fnmatch.h>
#include <algorithm>
#include <charconv>

namespace keyrail::conform {
namespace {

void survey_device(const Options& options, const cli::Send& send) {
  const Device device = options.device.empty() ? Device() : Device(options.device);
  if (!device.has_data()) {
    fail(ErrorKind::unsupported, "tensors on ", device, " have no elements to check");
  }
  send({device.name(), Device().name()});
  for (const KernelInfo& kernel : kernels_of(device)) {
    send({text(kernel.op.name()), kernel.plugin, text(kernel.dtypes)});
  }
}

void add_kernel(std::vector<Subject>& subjects, const Subject& kernel) {
  const auto same = std::find_if(subjects.rbegin(), subjects.rend(), [&](const Subject& other) {
    return other.name == kernel.name && other.plugin == kernel.plugin;
  });
  if (same == subjects.rend()) {
    subjects.push_back(kernel);
  } else {
    same->dtypes |= kernel.dtypes;
  }
}

class Planner {
 public:
  Planner(const Options& options, Plan& plan) : options_(options), plan_(plan) {}

  void add_device_checks() {
    for (uint32_t i = 0; i < device_checks().size(); ++i) {
      const std::string name = device_checks()[i].name;
      add({name.substr(0, name.find('/')), ""}, name, {}, i);
    }
  }

  // `name` tells it from another plugin's kernel for the same operator.
  void add_cases(const Subject& kernel, const std::string& name) {
    const std::vector<DType> dtypes = dtypes_in(kernel.dtypes);
    for (size_t d = 0; d < dtypes.size(); ++d) {
      const std::string prefix = text(name, "/", dtypes[d], "/");
      if (!options_.only_case.empty()) {
        add_named_case(kernel, prefix, dtypes[d]);
        continue;
      }
      // Each dtype takes other variations, so that between them a sample has them all.
      for (uint32_t number = d % std::min(options_.sample, options_.cases); number < options_.cases;
           number += options_.sample) {
        add(kernel, text(prefix, number), dtypes[d], number);
      }
    }
    if (options_.perf && options_.only_case.empty() && !dtypes.empty()) {
      const auto usual = {DType::float32, DType::int32};
      const auto found =
          std::find_first_of(usual.begin(), usual.end(), dtypes.begin(), dtypes.end());
      const DType dtype = found != usual.end() ? *found : dtypes.back();
      add(kernel, text(name, "/", dtype, "/timed"), dtype, timed_case);
    }
  }

 private:
  void add_named_case(const Subject& kernel, const std::string& prefix, DType dtype) {
    const std::string& name = options_.only_case;
    if (name.starts_with(prefix)) {
      uint32_t number = timed_case;
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
      add(kernel, prefix + (number == timed_case ? "timed" : text(number)), dtype, number);
    }
  }

  bool is_selected(const std::string& name) const {
    const auto matches = [&](const std::string& filter) {
      return fnmatch(text("*", filter, "*").c_str(), name.c_str(), 0) == 0;
    };
    return (options_.only_case.empty() || options_.only_case == name) &&
           (options_.filters.empty() || std::ranges::any_of(options_.filters, matches));
  }

  void add(const Subject& subject, const std::string& name, DType dtype, uint32_t number) {
    if (!is_selected(name)) {
      return;
    }
    std::vector<Subject>& subjects = plan_.subjects;
    if (subjects.empty() || subjects.back().name != subject.name ||
        subjects.back().plugin != subject.plugin) {
      subjects.push_back(subject);
    }
    plan_.steps.push_back({name, subjects.size() - 1, dtype, number});
  }

  const Options& options_;
  Plan& plan_;
};

}  // namespace

Plan make_plan(const Options& options) {
  Plan plan;
  std::vector<Subject> kernels;
  const auto receive = [&](const cli::Record& record) {
    if (record.size() == 2) {
      plan.device = record[0];
      plan.host = record[1];
    } else {
      add_kernel(kernels, {record.at(0), record.at(1), std::stoull(record.at(2))});
    }
  };
  const cli::ChildOutcome outcome =
      cli::run_in_child([&](const cli::Send& send) { survey_device(options, send); }, receive,
                        static_cast<double>(options.timeout_seconds));
  if (outcome.ending != cli::ChildOutcome::Ending::returned) {
    fail_to_start(outcome);
  }

  Planner planner(options, plan);
  planner.add_device_checks();
  for (size_t i = 0; i < kernels.size(); ++i) {
    const bool is_outranked = i > 0 && kernels[i - 1].name == kernels[i].name;
    planner.add_cases(kernels[i], kernels[i].name + (is_outranked ? "@" + kernels[i].plugin : ""));
  }
  if (plan.steps.empty()) {
    fail(ErrorKind::not_found, "no case of ", plan.device, " has such a name",
         "\n  Names are such as aten::add.Tensor/float32/7 and copies/offsets. `keyrail ops` lists"
         " the kernels.");
  }
  return plan;
}

}  // namespace keyrail::conform
