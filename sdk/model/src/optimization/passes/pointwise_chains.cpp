// Each pointwise call takes in the earlier ones that nothing else uses, programs among them.
#include "arithmetic.hpp"
#include "each_pass.hpp"

#include <keyrail/fused.hpp>

#include <map>

namespace keyrail::model {
namespace {

using fused::Program;

constexpr const char* program_op = "fused::pointwise";

/// Writes a program. See Note [Pointwise programs].
class Writer {
 public:
  /// False if the call has no form in a program.
  bool write(const TracedCall& call) {
    const std::string name = is(call, program_op) ? write_program(call) : write_call(call);
    names_[result_of(call)] = name;
    return !name.empty();
  }

  bool fits() const {
    return steps_ <= Program::max_steps && inputs_.size() <= Program::max_inputs;
  }

  TensorId emit(Editor& editor) const {
    return editor.emit(program_op, {Term::list(inputs_), text_, FloatList(numbers_)});
  }

 private:
  std::string tensor(TensorId id) {
    const auto [entry, is_new] = names_.try_emplace(id, text('x', inputs_.size()));
    if (is_new) {
      inputs_.push_back(id);
    }
    return entry->second;
  }

  std::string number(double value) {
    numbers_.push_back(value);
    return text('n', numbers_.size() - 1);
  }

  std::string step(std::string_view function, List<std::string> operands) {
    std::string name = text('t', steps_++);
    text_ += text(text_.empty() ? "" : "; ", name, " = ", function, '(',
                  std::span<const std::string>(operands), ')');
    return name;
  }

  std::string write_program(const TracedCall& call) {
    const std::vector<TensorId>& inputs = call.arguments[0].tensors;
    const auto numbers = call.arguments[2].value.as<FloatList>();
    std::vector<std::string> results;
    for (const Program::Step& each :
         Program(string_at(call, 1), inputs.size(), numbers.size()).steps) {
      std::vector<std::string> operands(each.operands.size());
      std::ranges::transform(each.operands, operands.begin(), [&](Program::Operand operand) {
        if (operand.source == 't') {
          return results[operand.index];
        }
        return operand.source == 'x' ? tensor(inputs[operand.index])
                                     : number(numbers[operand.index]);
      });
      results.push_back(step(each.function, operands));
    }
    return results.back();
  }

  std::string write_power(const std::string& base, double exponent) {
    for (const auto& [special, function] : {std::pair(2.0, "square"),
                                            {3.0, "cube"},
                                            {0.5, "sqrt"},
                                            {-0.5, "rsqrt"},
                                            {-1.0, "reciprocal"}}) {
      if (exponent == special) {
        return step(function, {base});
      }
    }
    return step("pow", {base, number(exponent)});
  }

  std::string write_call(const TracedCall& call) {
    const auto operand = [&](size_t i) {
      return call.arguments[i].is_tensor() ? tensor(tensor_at(call, i))
                                           : number(*number_at(call, i));
    };
    if (is(call, "aten::pow.Tensor_Scalar")) {
      return write_power(operand(0), *number_at(call, 1));
    }
    if (is(call, "aten::gelu")) {
      return step(string_at(call, 1) == "tanh" ? "gelu_tanh" : "gelu", {operand(0)});
    }
    if (is(call, "aten::hardtanh")) {
      return step("clamp", {operand(0), operand(1), operand(2)});
    }
    if (is_any(call, {"aten::add.Tensor", "aten::sub.Tensor", "aten::rsub.Tensor",
                      "aten::rsub.Scalar"})) {
      std::array terms = {operand(0), operand(1)};
      if (call.op.name().starts_with("aten::rsub")) {
        std::swap(terms[0], terms[1]);
      }
      if (number_at(call, 2) != 1) {
        terms[1] = step("mul", {terms[1], operand(2)});
      }
      return step(is(call, "aten::add.Tensor") ? "add" : "sub", terms);
    }
    std::string_view function = call.op.name();
    function = function.substr(0, function.find('.')).substr(std::string_view("aten::").size());
    if (Program::operand_count(function) != call.arguments.size() || function == "clamp") {
      return {};
    }
    return call.arguments.size() == 1 ? step(function, {operand(0)})
                                      : step(function, {operand(0), operand(1)});
  }

  std::map<TensorId, std::string> names_;
  std::vector<TensorId> inputs_;
  std::vector<double> numbers_;
  std::string text_;
  size_t steps_ = 0;
};

// A step may not be broadcast, or it would be worked out again for each copy.
bool may_join(const Editor& editor, const TracedCall& call, const Tensor& result) {
  const TensorId id = result_of(call);
  if (!is(call, program_op) &&
      !(call.op.is(KR_OP_POINTWISE) && call.op.name().starts_with("aten::"))) {
    return false;
  }
  bool suits = editor.dtype(id) == result.dtype() && editor.sizes(id) == result.sizes() &&
               !editor.is_constant(id);
  for_each_tensor(call.arguments,
                  [&](TensorId used) { suits = suits && editor.dtype(used) == result.dtype(); });
  return suits && (is(call, program_op) || Writer().write(call));
}

/// Calls, by the time of their results.
using Chain = std::map<int64_t, const TracedCall*>;

std::optional<Writer> written(const Chain& chain) {
  Writer writer;
  for (const auto& [time, call] : chain) {
    writer.write(*call);
  }
  return writer.fits() ? std::optional(std::move(writer)) : std::nullopt;
}

Replacement fuse(Editor& editor, const TracedCall& call) {
  if (!call.op.is(KR_OP_POINTWISE) || result_of(call) == no_tensor) {
    return {};
  }
  const Tensor result = editor.shape(result_of(call));
  if (!is_wide_float(result.dtype()) || !editor.has_kernel(program_op, result.dtype()) ||
      !may_join(editor, call, result)) {
    return {};
  }
  Chain chain = {{editor.time_of(result_of(call)), &call}};
  std::optional<Writer> best;
  // The arguments of the chain, latest first, and how often it uses each.
  std::map<std::pair<int64_t, TensorId>, uint32_t, std::greater<>> pending;
  const auto note = [&](TensorId id) { ++pending[{editor.time_of(id), id}]; };
  for_each_tensor(call.arguments, note);
  while (!pending.empty()) {
    const auto [place, count] = *pending.begin();
    const auto [time, id] = place;
    pending.erase(pending.begin());
    const TracedCall* earlier = editor.uses(id) == count ? editor.producer(id) : nullptr;
    if (earlier == nullptr || !may_join(editor, *earlier, result)) {
      continue;
    }
    chain[time] = earlier;
    if (std::optional<Writer> longer = written(chain)) {
      best = std::move(longer);
      for_each_tensor(earlier->arguments, note);
    } else {
      chain.erase(time);
    }
  }
  return best ? best->emit(editor) : no_tensor;
}

}  // namespace

void fuse_pointwise(Trace& trace) { rewrite(trace, fuse); }

}  // namespace keyrail::model
