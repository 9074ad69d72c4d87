#include "trial/trial.hpp"

#include "cases/layout.hpp"
#include "cases/traits.hpp"
#include "device/stream.hpp"
#include "trial/comparison.hpp"
#include "trial/stage.hpp"
#include "trial/timing.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/inspect.hpp>
#include <keyrail/mode.hpp>

#include <algorithm>

namespace keyrail::conform {
namespace {

using Kind = Verdict::Kind;

class Trial {
 public:
  Trial(const Case& tried, Device device, const std::string& plugin, Random& random)
      : case_(tried), device_(device), plugin_(plugin), random_(random), stage_(device) {}

  Verdict run() {
    stage_arguments();
    Outputs outputs;
    std::optional<Error> error;
    try {
      outputs = call();
      if (twist() == Twist::constants && !writes_arguments()) {
        outputs = call();
      }
      stage_.collect();
    } catch (const Error& raised) {
      error = raised;
    }
    if (error && !has_run_ && !has_strayed_ && miss_.kind == Kind::converted && case_.expected) {
      return {Kind::failed, text("it failed before its kernel ran: ", error->what())};
    }
    if (!has_run_ || has_strayed_) {
      return miss_;
    }
    if (!case_.expected) {
      return judge_refusal(error.has_value());
    }
    return error ? Verdict{Kind::failed, text("it failed: ", error->what())} : judge(outputs);
  }

  // Each call that ends in a kernel comes here first, with its results allocated.
  Results intercept(Call& call) {
    if (call.op() == case_.op && call.device() == device_) {
      offer_destinations(call);
    } else if (route(call.op(), call.device()).kind != RouteKind::any_device) {
      // Whatever another kernel did would be laid to this one's charge.
      has_strayed_ = true;
      fail(ErrorKind::unsupported, "the call took another way");
    }
    return call.proceed();
  }

 private:
  void observe(const CallStep& step) {
    const bool has_dtype = step.dtypes == 0 || step.dtypes == dtype_set({case_.dtype});
    if (step.op != case_.op || step.device != device_ || !has_dtype) {
      return;
    }
    if (step.kind == StepKind::passed_over && step.plugin == plugin_) {
      miss_ = {Kind::declined, step.reason};
    } else if (step.kind == StepKind::kernel && !step.name.empty()) {
      has_run_ |= step.plugin == plugin_;
      if (!has_run_ && miss_.kind != Kind::declined) {
        miss_ = {Kind::outranked, text("the plugin ", step.plugin, " outranks it")};
      }
    }
  }

  Twist twist() const { return case_.variation.twist; }

  bool writes_arguments() const {
    const auto arguments = case_.op.arguments();
    return std::any_of(arguments.begin(), arguments.end(), [&](const kr_argument* argument) {
      return is_written(case_.op, *argument);
    });
  }

  void stage_arguments() {
    args_.reserve(case_.args.size());
    for (size_t i = 0; i < case_.args.size(); ++i) {
      const kr_argument& argument = *case_.op.arguments()[i];
      const bool is_weight = twist() == Twist::constants || case_.variation.size == Size::timed;
      const bool is_output = is_written(case_.op, argument);
      const uint32_t flags = is_weight && i > 0 && !is_output ? KR_STORAGE_CONSTANT : 0;
      const auto stage = [&](const Tensor& tensor) {
        return stage_.add(tensor, text("the argument ", argument.name), is_output, flags);
      };
      const Value& arg = case_.args[i];
      args_.push_back(arg.kind() == KR_KIND_DEVICE ? Value(device_)
                                                   : map_tensors(arg.raw(), stage));
    }
  }

  Outputs call();

  bool can_overwrite(const Call& call, const Tensor& declared) const {
    if (twist() != Twist::in_place || !case_.op.is(KR_OP_POINTWISE) || call.slots().size() != 1 ||
        call.args()[0].kind != KR_KIND_TENSOR) {
      return false;
    }
    const Tensor& first = call.arg<Tensor>(0);
    return first.dtype() == declared.dtype() && first.sizes() == declared.sizes();
  }

  // Replaces the results that the core allocated with ones that lie among guard bytes.
  void offer_destinations(const Call& call) {
    for (size_t i = 0; i < call.slots().size() && twist() != Twist::own_results; ++i) {
      kr_value& slot = call.slots()[i];
      if (slot.kind != KR_KIND_TENSOR || is_written(case_.op, *case_.op.results()[i])) {
        continue;
      }
      const Tensor declared = unbox<Tensor>(slot);
      if (can_overwrite(call, declared)) {
        stage_.allow_writing(call.arg<Tensor>(0));
        store(slot, call.arg<Tensor>(0));
        continue;
      }
      Layout layout = case_.variation.layout;
      if (layout > Layout::shifted && twist() != Twist::strided_results &&
          !(case_.op.is(KR_OP_POINTWISE) && random_.flip())) {
        layout = Layout::offset;
      }
      const std::string name = call.slots().size() == 1 ? "the result" : text("result ", i);
      store(slot, stage_.add(blank_like(declared, layout, random_), name, true));
    }
  }

  Verdict judge_refusal(bool was_refused) {
    if (!was_refused) {
      return {Kind::failed, "there was no error, at the call or at the next wait"};
    }
    try {
      stage_.collect();
    } catch (const Error& error) {
      return {Kind::failed, text("after the error, the device failed again: ", error.what())};
    }
    const std::string problem = stage_.trespass();
    return {problem.empty() ? Kind::passed : Kind::failed, problem};
  }

  Verdict judge(Outputs& outputs) {
    std::string problem = stage_.trespass();
    const auto fetch = [&](const Tensor& tensor) {
      if (tensor.device() != device_ && problem.empty()) {
        problem = text("a result is on ", tensor.device());
      }
      return stage_.fetch(tensor);
    };
    for (Value& output : outputs) {
      output = map_tensors(output.raw(), fetch);
    }
    problem = problem.empty() ? difference(case_, outputs) : problem;
    if (!problem.empty()) {
      return {Kind::failed, problem};
    }
    return case_.variation.size == Size::timed ? time() : Verdict();
  }

  Verdict time() const {
    Verdict verdict;
    verdict.device_seconds = seconds_per_call(case_.op, borrow(args_), device_);
    verdict.host_seconds = seconds_per_call(case_.op, borrow(case_.args), Device());
    const size_t results = case_.op.results().size();
    for (size_t i = 0; i < case_.expected->size(); ++i) {
      if (i >= results || !is_written(case_.op, *case_.op.results()[i])) {
        for_each_tensor((*case_.expected)[i].raw(), [&](const Tensor& tensor) {
          verdict.bytes += static_cast<double>(tensor.nbytes());
        });
      }
    }
    return verdict;
  }

  const Case& case_;
  Device device_;
  const std::string& plugin_;
  Random& random_;
  Stage stage_;
  std::vector<Value> args_;
  bool has_strayed_ = false;
  bool has_run_ = false;
  /// Why it has not, or not alone.
  Verdict miss_ = {Kind::converted};
};

class Witness : public Mode {
 public:
  explicit Witness(Trial& trial) : trial_(trial) {}

  Results handle(Call& call) override { return trial_.intercept(call); }
  bool allows_in_place() const override { return true; }

 private:
  Trial& trial_;
};

Outputs Trial::call() {
  seed_generator(case_.op);
  const Scope scope({.fallback = Fallback::allow});
  const Trace trace([this](const CallStep& step) { observe(step); });
  const ModeGuard witness("conform", std::make_unique<Witness>(*this));
  const Results results = case_.op.call_boxed(borrow(args_));
  Outputs outputs(results.begin(), results.end());
  outputs.insert(outputs.end(), args_.begin(), args_.end());
  return outputs;
}

}  // namespace

Verdict try_case(const Case& tried, Device device, const std::string& plugin, Random& random) {
  std::optional<Stream> stream;
  Scope scope;
  if (tried.variation.twist == Twist::own_stream && has_streams(device)) {
    scope.set_stream(device, stream.emplace(device).raw());
  }
  return Trial(tried, device, plugin, random).run();
}

}  // namespace keyrail::conform
