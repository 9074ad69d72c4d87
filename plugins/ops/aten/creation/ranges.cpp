// New tensors of evenly spaced values.
#include "creation/options.hpp"
#include "declarations.hpp"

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
  out.add({range_length(out.arg<Scalar>(0), out.arg<Scalar>(1), out.arg<Scalar>(2))}, dtype);
}

Tensor range_to(Call& call) {
  const Options options = range_options(call, 1);
  return arange(0, call.arg<Scalar>(0), 1, options.dtype, options.device);
}

Tensor range_between(Call& call) {
  const Options options = range_options(call, 2);
  return arange(call.arg<Scalar>(0), call.arg<Scalar>(1), 1, options.dtype, options.device);
}

Tensor linspace(Call& call) {
  const auto steps = call.arg<int64_t>(2);
  if (steps < 0) {
    fail(ErrorKind::value, "the number of steps cannot be negative, got ", steps);
  }
  const Options options = options_at(call, 3, default_dtype);
  check_dtype(options.dtype, numeric_dtypes);
  const auto start = cast_number(call.arg<Scalar>(0), options.dtype).to<double>();
  const auto end = cast_number(call.arg<Scalar>(1), options.dtype).to<double>();
  if (steps <= 1) {
    return full({steps}, start, options.dtype, options.device);
  }
  const DType wide = is_floating(options.dtype) ? widened(options.dtype) : DType::float64;
  const Tensor index = arange(steps, wide, options.device);
  const double step = (end - start) / static_cast<double>(steps - 1);
  // Each half counts from its own end, so that both ends are exact.
  return where(index < steps / 2, start + index * step, end - (steps - 1 - index) * step)
      .to(options.dtype);
}

}  // namespace

void declare_ranges(Declarations& ops) {
  ops.primitive(
         "arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor")
      .shape(arange_shape);
  ops.composite(
      "arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
      "bool? pin_memory=None) -> Tensor",
      range_to);
  ops.composite(
         "arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, "
         "Device? device=None, bool? pin_memory=None) -> Tensor",
         range_between)
      .without_function();
  ops.composite(
      "linspace(Scalar start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? "
      "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      linspace);
}

}  // namespace keyrail::aten
