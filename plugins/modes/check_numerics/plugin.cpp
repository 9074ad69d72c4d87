// The check_numerics mode. check_numerics.keyrail.json describes its options.
#include <keyrail/call_text.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>
#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>

#include <cmath>

namespace keyrail {
namespace {

/// The faulty numbers in a tensor.
struct Faults {
  int64_t count = 0;
  int64_t first_position = 0;
  double first = 0;
};

bool is_written(const Call& call, size_t argument) {
  return (call.op().arguments()[argument]->flags & KR_ARGUMENT_WRITTEN) != 0;
}

std::vector<Tensor> written_arguments(const Call& call) {
  std::vector<Tensor> written;
  for (size_t i = 0; i < call.args().size(); ++i) {
    if (is_written(call, i)) {
      for_each_tensor(call.args()[i], [&](const Tensor& tensor) { written.push_back(tensor); });
    }
  }
  return written;
}

class CheckNumerics : public Mode {
 public:
  explicit CheckNumerics(const ModeOptions& options)
      : level_(level_option(options)),
        allows_infinities_(option(options, "infinities") == "allow"),
        ignored_(option(options, "ignore")) {}

  Level level() const override { return level_; }
  bool thread_safe() const override { return true; }

  Results handle(Call& call) override {
    if (uninitialised_.match(call.op()) || ignored_.match(call.op())) {
      return call.proceed();
    }
    // An offer to write the result over an argument is turned down, so that it can be read later.
    std::vector<Tensor> outputs = written_arguments(call);
    const bool writes = !outputs.empty();
    for (kr_value& slot : call.slots()) {
      if (!writes && slot.kind == KR_KIND_TENSOR &&
          shares_storage(unbox<Tensor>(slot), call.args())) {
        store(slot, {});
      }
    }
    if (writes && !has_sound_inputs(call)) {
      return call.proceed();
    }

    Results results = call.proceed();
    for_each_tensor(std::as_const(results), [&](const Tensor& result) {
      if (!shares_storage(result, call.args())) {
        outputs.push_back(result);
      }
    });
    for (const Tensor& output : outputs) {
      const Faults faults = faults_in(output);
      if (faults.count > 0 && (writes || has_sound_inputs(call))) {
        stop(call, output, faults);
      }
    }
    return results;
  }

 private:
  bool is_faulty(double number) const {
    return allows_infinities_ ? std::isnan(number) : !std::isfinite(number);
  }

  Faults faults_in(const Tensor& tensor) const {
    Faults faults;
    if (!is_floating(real_dtype(tensor.dtype())) || !has_elements(tensor)) {
      return faults;
    }
    const Tensor flat = flat_elements(tensor);
    visit_dtype(flat.dtype(), [&]<class T>(std::type_identity<T> /*type*/) {
      const T* numbers = flat.data<T>();
      for (int64_t i = flat.numel() - 1; i >= 0; --i) {
        if (const auto number = static_cast<double>(numbers[i]); is_faulty(number)) {
          faults = {faults.count + 1, i, number};
        }
      }
    });
    return faults;
  }

  bool is_sound(const kr_value& value) const {
    if (value.kind == KR_KIND_FLOAT) {
      return !is_faulty(value.as.real);
    }
    bool sound = true;
    for_each_tensor(value, [&](const Tensor& x) { sound = sound && faults_in(x).count == 0; });
    return sound;
  }

  // What a call only overwrites is no input, and may hold anything. Nor is a norm's order.
  bool has_sound_inputs(const Call& call) const {
    for (size_t i = 0; i < call.args().size(); ++i) {
      const bool is_out = (call.op().arguments()[i]->flags & KR_ARGUMENT_KEYWORD_ONLY) != 0;
      const bool is_target = is_written(call, i) && (is_out || overwriting_.match(call.op()));
      const std::string_view name = call.op().arguments()[i]->name;
      const bool is_order = name == "ord" || name == "p" || name == "norm_type";
      if (!is_target && !is_order && !is_sound(call.args()[i])) {
        return false;
      }
    }
    return true;
  }

  // A model adds the place.
  [[noreturn]] void stop(const Call& call, const Tensor& output, const Faults& faults) const {
    const int64_t numbers = output.numel() * (is_complex(output.dtype()) ? 2 : 1);
    fail(ErrorKind::runtime, "made ", std::isnan(faults.first) ? "a NaN" : "an infinity", " from ",
         allows_infinities_ ? "inputs with no NaN" : "finite inputs", "\n  call: ", describe(call),
         "\n  result: ", output, " is ", std::isnan(faults.first) ? "nan" : text(faults.first),
         " at ", IntList(index_at(output, faults.first_position)), "; ", faults.count, " of its ",
         numbers, " numbers ", faults.count == 1 ? "is" : "are",
         allows_infinities_ ? " NaN" : " not finite");
  }

  Level level_;
  bool allows_infinities_;
  OperatorPatterns ignored_;
  OperatorPatterns uninitialised_{"aten::*empty|aten::resize|aten::set_"};
  OperatorPatterns overwriting_{
      "aten::copy_|aten::fill_.|aten::normal_|aten::log_normal_|aten::exponential_|aten::cauchy_"};
};

}  // namespace
}  // namespace keyrail

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<keyrail::CheckNumerics>("check_numerics"); }
