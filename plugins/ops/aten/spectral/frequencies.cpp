// The frequencies that a transform's results stand for, and their order.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "rules/geometry.hpp"

namespace keyrail::aten {
namespace {

template <bool onesided>
Tensor frequencies(Call& call) {
  const auto count = call.arg<int64_t>(0);
  const Options options = options_at(call, 2, default_dtype);
  check_dtype(options.dtype, floating_dtypes);
  if (count < 0) {
    fail(ErrorKind::value, "n cannot be negative, got ", count);
  }
  const Tensor index = arange(onesided ? count / 2 + 1 : count, DType::int64, options.device);
  const Tensor cycles = onesided ? index : where(index < count - count / 2, index, index - count);
  const double span = static_cast<double>(count) * call.arg<double>(1);
  return (cycles.to(widened(options.dtype)) * (1 / span)).to(options.dtype);
}

// Moves the frequency 0 to the middle, or back.
template <int direction>
Tensor centred(const Tensor& x, std::optional<IntList> given) {
  Dims dims = given.value_or(IntList());
  for (int64_t d = 0; !given && d < x.dim(); ++d) {
    dims.push_back(d);
  }
  Dims shifts;
  for (const int64_t dim : dims) {
    shifts.push_back(direction * (x.size(existing_dim(x, dim)) / 2));
  }
  return roll(x, shifts, dims);
}

}  // namespace

void declare_frequencies(Declarations& ops) {
  ops.composite(
         "fft_fftfreq(int n, float d=1.0, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None) -> Tensor",
         frequencies<false>)
      .with_out("out");
  ops.composite(
         "fft_rfftfreq(int n, float d=1.0, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None) -> Tensor",
         frequencies<true>)
      .with_out("out");
  ops.composite("fft_fftshift(Tensor self, int[1]? dim=None) -> Tensor", centred<1>);
  ops.composite("fft_ifftshift(Tensor self, int[1]? dim=None) -> Tensor", centred<-1>);
}

}  // namespace keyrail::aten
