#include "engines/formula.hpp"

#include "engines/map.hpp"
#include "real_time.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// Room for one element of any dtype.
struct Element {
  void* hold(Scalar number, DType dtype) {
    visit_dtype(dtype, [&]<class T>(std::type_identity<T>) { new (bytes) T(number.to<T>()); });
    return bytes;
  }

  alignas(double) std::byte bytes[sizeof(double)];
};

kr_status run_formula(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return guarded([&] {
    const Call call(raw, args, slots);
    static_cast<const Formula*>(state)->apply(call, unbox<Tensor>(slots[0]), call.args());
  });
}

}  // namespace

Formula& Formula::set(DType dtype, RowFunction function, Cost cost) {
  for (const DType stored : each_real_dtype) {
    if (computed_dtype(stored) == dtype) {
      entries_[static_cast<size_t>(stored)] = {function, cost};
      dtypes_ |= dtype_set({stored});
    }
  }
  return *this;
}

void Formula::apply(const Call& call, const Tensor& out, List<kr_value> operands) const {
  for (const kr_value& operand : operands) {
    if (operand.kind == KR_KIND_TENSOR) {
      return apply(call, out, Tensor::borrow(operand.as.tensor).dtype(), operands);
    }
  }
  fail(ErrorKind::type, "at least one operand must be a tensor");
}

// Small, contiguous operands are one row, and building a loop would take longer than running it.
void Formula::apply(const Call& call, const Tensor& out, DType dtype,
                    List<kr_value> operands) const {
  if (!contains(dtypes_, dtype)) [[unlikely]] {
    fail(ErrorKind::type, "tensors of ", dtype, " are not supported");
  }
  const Entry& entry = entries_[static_cast<size_t>(dtype)];
  const int64_t count = out.numel();
  const bool is_small =
      count < work_per_thread && count * static_cast<int64_t>(entry.cost) < work_per_thread;
  if (count == 0 || !is_small || !out.is_contiguous() || is_half(dtype)) {
    return apply_strided(call, out, dtype, operands);
  }

  Row row{out.bytes(), count, {}, {}};
  std::array<Element, max_inputs> numbers;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].kind != KR_KIND_TENSOR) {
      row.inputs[i] = numbers[i].hold(Scalar(operands[i]), dtype);
      continue;
    }
    const Tensor& input = Tensor::borrow(operands[i].as.tensor);
    if (input.numel() == count && input.is_contiguous()) {
      row.steps[i] = 1;
    } else if (input.numel() != 1) {
      return apply_strided(call, out, dtype, operands);
    }
    row.inputs[i] = input.bytes();
  }
  entry.function(row);
}

[[gnu::noinline]] void Formula::apply_strided(const Call& call, const Tensor& out, DType dtype,
                                              List<kr_value> operands) const {
  const DType number_dtype = rounds_numbers_ ? dtype : computed_dtype(dtype);
  std::array<Strided, max_inputs> inputs;
  std::array<Element, max_inputs> numbers;
  for (size_t i = 0; i < operands.size(); ++i) {
    inputs[i] = operands[i].kind == KR_KIND_TENSOR
                    ? Strided(Tensor::borrow(operands[i].as.tensor))
                    : Strided(numbers[i].hold(Scalar(operands[i]), number_dtype), number_dtype);
  }
  const Entry& entry = entries_[static_cast<size_t>(dtype)];
  map(call, out, std::span(inputs.data(), operands.size()), entry.function,
      static_cast<int64_t>(entry.cost));
}

void add_formula(const Kernels& kernels, const char* schema, const Formula& formula) {
  const auto kept = std::make_shared<Formula>(formula);
  keyrail::detail::keep_forever(kept);
  kernels.add(schema, kr_closure{run_formula, kept.get()}, real_time(formula.dtypes()));
}

}  // namespace keyrail::cpu
