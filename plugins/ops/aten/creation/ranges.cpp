// New tensors of evenly spaced values.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "rules/requirements.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

// How many steps there are from start to end. Doubles could not tell large integers apart.
double count_steps(Scalar start, Scalar end, Scalar step) {
  int64_t span = 0;
  if (start.is_floating() || end.is_floating() ||
      __builtin_sub_overflow(end.to<int64_t>(), start.to<int64_t>(), &span)) {
    return (end.to<double>() - start.to<double>()) / step.to<double>();
  }
  return static_cast<double>(span) / step.to<double>();
}

int64_t range_length(Scalar start, Scalar end, Scalar step) {
  const double steps = count_steps(start, end, step);
  if (std::isnan(steps) || steps < 0 || steps >= 0x1p62) {
    fail(ErrorKind::value, "steps of ", step, " do not lead from ", start, " to ", end);
  }
  return static_cast<int64_t>(std::ceil(steps));
}

// `count` is how many numbers come before the options.
Options range_options(const Call& call, size_t count) {
  const bool is_real = is_floating(result_type(call.args().first(count)));
  return options_at(call, count, is_real ? default_dtype : DType::int64);
}

void arange_shape(Shapes& out) {
  const DType dtype = range_options(out, 3).dtype;
  check_dtype(dtype, numeric_dtypes);
  // As in PyTorch, a range of int64 drops the fractions before it counts.
  const auto number = [&](size_t i) {
    const auto given = out.arg<Scalar>(i);
    if (dtype != DType::int64 || !std::isfinite(given.to<double>())) {
      return given;
    }
    check_fits(given, dtype);
    return cast_number(given, dtype);
  };
  out.add({range_length(number(0), number(1), number(2))}, dtype);
}

Tensor range_to(Call& call) {
  const Options options = range_options(call, 1);
  return arange(0, call.arg<Scalar>(0), 1, options.dtype, options.device);
}

Tensor range_between(Call& call) {
  const Options options = range_options(call, 2);
  return arange(call.arg<Scalar>(0), call.arg<Scalar>(1), 1, options.dtype, options.device);
}

// A number, or a 0-d tensor that holds one, which must fit the dtype.
Scalar end_point(const Call& call, size_t i, DType dtype) {
  const auto end = call.arg<Operand>(i);
  if (end.is_tensor()) {
    require_rank(call.op().arguments()[i]->name, end.tensor(), 0);
  }
  const Scalar number = end.is_tensor() ? end.tensor().item() : end.number();
  check_fits(number, dtype);
  return number;
}

// The points of a call that starts with `start, end, steps`, computed in `wide`.
Tensor even_points(const Call& call, const Options& options, DType wide) {
  const auto steps = call.arg<int64_t>(2);
  if (steps < 0) {
    fail(ErrorKind::value, "the number of steps cannot be negative, got ", steps);
  }
  check_dtype(options.dtype, numeric_dtypes);
  const Scalar first = end_point(call, 0, options.dtype);
  const Scalar last = end_point(call, 1, options.dtype);
  if (steps <= 1) {
    return full({steps}, first, wide, options.device);
  }
  const auto start = cast_number(first, options.dtype).to<double>();
  const auto end = cast_number(last, options.dtype).to<double>();
  const Tensor index = arange(steps, wide, options.device);
  const double step = (end - start) / static_cast<double>(steps - 1);
  // Each half counts from its own end, so that both ends are exact.
  return where(index < steps / 2, start + index * step, end - (steps - 1 - index) * step);
}

Tensor linspace(Call& call) {
  const Options options = options_at(call, 3, default_dtype);
  const DType wide = is_floating(options.dtype) ? widened(options.dtype) : DType::float64;
  return even_points(call, options, wide).to(options.dtype);
}

Tensor logspace(Call& call) {
  const Options options = options_at(call, 4, default_dtype);
  return pow(call.arg<double>(3), even_points(call, options, DType::float64)).to(options.dtype);
}

}  // namespace

void declare_ranges(Declarations& ops) {
  ops.primitive(
         "arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor")
      .shape(arange_shape)
      .with_out("start_out");
  ops.composite(
         "arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
         "bool? pin_memory=None) -> Tensor",
         range_to)
      .with_out("out");
  ops.composite(
         "arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, "
         "Device? device=None, bool? pin_memory=None) -> Tensor",
         range_between)
      .without_function();

  ops.composite(
         "linspace(Scalar start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? "
         "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         linspace)
      .with_out("out");
  ops.composite(
         "linspace.Tensor_Tensor(Tensor start, Tensor end, int steps, *, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         linspace)
      .with_out("Tensor_Tensor_out")
      .without_function();
  ops.composite(
         "linspace.Tensor_Scalar(Tensor start, Scalar end, int steps, *, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         linspace)
      .with_out("Tensor_Scalar_out")
      .without_function();
  ops.composite(
         "linspace.Scalar_Tensor(Scalar start, Tensor end, int steps, *, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         linspace)
      .with_out("Scalar_Tensor_out")
      .without_function();
  ops.composite(
         "logspace(Scalar start, Scalar end, int steps, float base=10.0, *, ScalarType? "
         "dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         logspace)
      .with_out("out");
  ops.composite(
         "logspace.Tensor_Tensor(Tensor start, Tensor end, int steps, float base=10.0, *, "
         "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) "
         "-> Tensor",
         logspace)
      .with_out("Tensor_Tensor_out")
      .without_function();
  ops.composite(
         "logspace.Tensor_Scalar(Tensor start, Scalar end, int steps, float base=10.0, *, "
         "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) "
         "-> Tensor",
         logspace)
      .with_out("Tensor_Scalar_out")
      .without_function();
  ops.composite(
         "logspace.Scalar_Tensor(Scalar start, Tensor end, int steps, float base=10.0, *, "
         "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) "
         "-> Tensor",
         logspace)
      .with_out("Scalar_Tensor_out")
      .without_function();
}

}  // namespace keyrail::aten
