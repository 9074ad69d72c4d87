// Window functions.
#include "creation/options.hpp"
#include "declarations.hpp"

#include <numbers>

namespace keyrail::aten {
namespace {

// An argument that only the longer overloads have.
template <class T>
T argument_or(const Call& call, size_t i, T otherwise) {
  return i < first_option(call.op()) ? call.arg<T>(i) : otherwise;
}

// Each of these gets positions that go from 0 at one end to 1 at the other.

Tensor wave(const Tensor& position, int cycles) {
  return cos(position * (2 * std::numbers::pi * cycles));
}

Tensor bartlett(const Call& /*call*/, const Tensor& position) { return 1 - abs(position * 2 - 1); }
Tensor hann(const Call& /*call*/, const Tensor& position) { return 0.5 - wave(position, 1) * 0.5; }

Tensor hamming(const Call& call, const Tensor& position) {
  return argument_or(call, 2, 0.54) - wave(position, 1) * argument_or(call, 3, 0.46);
}

Tensor blackman(const Call& /*call*/, const Tensor& position) {
  return 0.42 - wave(position, 1) * 0.5 + wave(position, 2) * 0.08;
}

Tensor kaiser(const Call& call, const Tensor& position) {
  const double beta = argument_or(call, 2, 12.0);
  return i0(sqrt(position * (1 - position)) * (2 * beta)) / i0(new_full(position, {}, beta));
}

template <Tensor (*profile)(const Call&, const Tensor&)>
Tensor window(Call& call) {
  const auto length = call.arg<int64_t>(0);
  const Options options = options_at(call, first_option(call.op()), default_dtype);
  check_dtype(options.dtype, floating_dtypes);
  if (length < 0) {
    fail(ErrorKind::value, "window_length cannot be negative, got ", length);
  }
  if (length <= 1) {
    return ones({length}, options.dtype, options.device);
  }
  // A periodic window leaves out its last point, which is the first of the next period.
  const int64_t last = argument_or(call, 1, true) ? length : length - 1;
  return profile(call, arange(length, widened(options.dtype), options.device) / last)
      .to(options.dtype);
}

}  // namespace

void declare_windows(Declarations& ops) {
  ops.composite(
      "bartlett_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None) -> Tensor",
      window<bartlett>);
  ops.composite(
      "bartlett_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<bartlett>);
  ops.composite(
      "blackman_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None) -> Tensor",
      window<blackman>);
  ops.composite(
      "blackman_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<blackman>);
  ops.composite(
      "hann_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None) -> Tensor",
      window<hann>);
  ops.composite(
      "hann_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout? "
      "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<hann>);
  ops.composite(
      "hamming_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None) -> Tensor",
      window<hamming>);
  ops.composite(
      "hamming_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<hamming>);
  ops.composite(
      "hamming_window.periodic_alpha(int window_length, bool periodic, float alpha, *, ScalarType? "
      "dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<hamming>);
  ops.composite(
      "hamming_window.periodic_alpha_beta(int window_length, bool periodic, float alpha, float "
      "beta, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None) -> Tensor",
      window<hamming>);
  ops.composite(
      "kaiser_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None) -> Tensor",
      window<kaiser>);
  ops.composite(
      "kaiser_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout? "
      "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<kaiser>);
  ops.composite(
      "kaiser_window.beta(int window_length, bool periodic, float beta, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      window<kaiser>);
}

}  // namespace keyrail::aten
