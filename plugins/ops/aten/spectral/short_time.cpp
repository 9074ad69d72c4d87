// The Fourier transform of each of a signal's overlapping frames, and its inverse.
#include "declarations.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

using MaybeInt = std::optional<int64_t>;
using MaybeBool = std::optional<bool>;

struct Framing {
  Framing(const Tensor& x, int64_t n_fft, MaybeInt hop_length, MaybeInt win_length,
          const Tensor& given)
      : hop(hop_length.value_or(n_fft / 4)), width(win_length.value_or(n_fft)) {
    if (hop <= 0 || width <= 0 || width > n_fft) {
      fail(ErrorKind::value,
           "expected hop_length > 0 and 0 < win_length <= n_fft, got hop_length=", hop,
           ", win_length=", width, " and n_fft=", n_fft);
    }
    require_sizes("window", given, {width});
    margin = (n_fft - width) / 2;
    window = constant_pad_nd(given ? given : new_ones(x, {width}, real_dtype(x.dtype())),
                             {margin, n_fft - width - margin});
  }

  int64_t hop;
  int64_t width;
  /// The zeroes before the window, which centre it in a frame.
  int64_t margin = 0;
  Tensor window;
};

Tensor spectrogram(const Tensor& x, int64_t n_fft, MaybeInt hop_length, MaybeInt win_length,
                   const Tensor& window, bool normalized, MaybeBool onesided,
                   MaybeBool return_complex, MaybeBool align_to_window) {
  require_rank("self", x, 1, 2);
  check_dtype(x.dtype(), floating_dtypes | KR_COMPLEX_DTYPES);
  const bool is_real = !is_complex(x.dtype()) && !(window && is_complex(window.dtype()));
  if (is_real ? !return_complex.has_value() : onesided.value_or(false)) {
    fail(ErrorKind::value,
         is_real ? "return_complex must be given for the real signal "
                 : "onesided needs a real signal and window, got ",
         x);
  }
  if (n_fft > x.size(-1)) {
    fail(ErrorKind::value, "n_fft is ", n_fft, ", which is longer than the signal ", x);
  }
  const Framing framing(x, n_fft, hop_length, win_length, window);
  const int64_t margin = align_to_window.value_or(false) ? framing.margin : 0;
  const Tensor signal = margin > 0 ? constant_pad_nd(x, {margin, margin}) : x;
  const Tensor frames = unfold(signal, -1, n_fft, framing.hop) * framing.window;
  const int64_t normalization = normalized ? 1 : 0;
  Tensor spectra = mT(is_real ? _fft_r2c(frames, {-1}, normalization, onesided.value_or(true))
                              : _fft_c2c(frames, {-1}, normalization, true));
  return return_complex.value_or(true) ? spectra : view_as_real(spectra);
}

Tensor centred_spectrogram(const Tensor& x, int64_t n_fft, MaybeInt hop_length, MaybeInt win_length,
                           const Tensor& window, bool center, std::string_view pad_mode,
                           bool normalized, MaybeBool onesided, MaybeBool return_complex,
                           MaybeBool align_to_window) {
  require_rank("self", x, 1, 2);
  if (center && align_to_window.has_value()) {
    fail(ErrorKind::value, "align_to_window can be given only with center=False");
  }
  const Tensor signal =
      center ? squeeze(pad(unsqueeze(x, 0), {n_fft / 2, n_fft / 2}, pad_mode), 0) : x;
  return spectrogram(signal, n_fft, hop_length, win_length, window, normalized, onesided,
                     return_complex, align_to_window);
}

// Sums frames, which lie along the last two dimensions, where they overlap.
Tensor overlap_add(const Tensor& frames, int64_t hop) {
  const Tensor flat = flatten(frames, -2);
  Dims sizes = flat.sizes();
  sizes.back() = frames.size(-1) + hop * (frames.size(-2) - 1);
  const Tensor times = arange(sizes.back(), DType::int64, frames.device());
  const Tensor places = flatten(unfold(times, 0, frames.size(-1), hop));
  return scatter_add(new_zeros(flat, sizes), -1, expand_as(places, flat), flat);
}

Tensor signal_of(const Tensor& x, int64_t n_fft, MaybeInt hop_length, MaybeInt win_length,
                 const Tensor& window, bool center, bool normalized, MaybeBool given_onesided,
                 MaybeInt length, bool return_complex) {
  require_rank("self", x, 2, 3);
  check_dtype(x.dtype(), KR_COMPLEX_DTYPES);
  const bool onesided = given_onesided.value_or(x.size(-2) != n_fft);
  if (x.numel() == 0 || x.size(-2) != (onesided ? n_fft / 2 + 1 : n_fft)) {
    fail(ErrorKind::value, "expected frames of ", onesided ? n_fft / 2 + 1 : n_fft,
         " frequencies for n_fft=", n_fft, ", got ", x);
  }
  if (return_complex ? onesided : window && is_complex(window.dtype())) {
    fail(ErrorKind::value, return_complex ? "a complex signal needs both sides of its spectrum"
                                          : "a complex window needs return_complex=True");
  }
  const Framing framing(x, n_fft, hop_length, win_length, window);
  if (framing.hop > framing.width || length.value_or(0) < 0) {
    fail(ErrorKind::value,
         "expected hop_length <= win_length and length >= 0, got hop_length=", framing.hop,
         ", win_length=", framing.width, " and length=", length.value_or(0));
  }
  const int64_t normalization = normalized ? 1 : 2;
  const Tensor frames = return_complex ? _fft_c2c(mT(x), {-1}, normalization, false)
                                       : _fft_c2r(mT(x), {-1}, normalization, n_fft);
  const Tensor sums = overlap_add(frames * framing.window, framing.hop);
  const Tensor weights =
      overlap_add(expand(framing.window * framing.window, {x.size(-1), n_fft}), framing.hop);

  const int64_t start = center ? n_fft / 2 : 0;
  const int64_t wanted = length.value_or(sums.size(-1) - 2 * start);
  const int64_t kept = std::min(wanted, sums.size(-1) - start);
  const Tensor kept_weights = narrow(weights, -1, start, kept);
  _assert_async(all(abs(kept_weights) >= 1e-11),
                "the overlapping windows add up to 0 somewhere, so the signal there is lost");
  return constant_pad_nd(narrow(sums, -1, start, kept) / kept_weights, {0, wanted - kept});
}

}  // namespace

void declare_short_time(Declarations& ops) {
  ops.composite(
      "stft(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? "
      "window=None, bool normalized=False, bool? onesided=None, bool? return_complex=None, bool? "
      "align_to_window=None) -> Tensor",
      spectrogram);
  ops.composite(
         "stft.center(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? "
         "window=None, bool center=True, str pad_mode=\"reflect\", bool normalized=False, bool? "
         "onesided=None, bool? return_complex=None, bool? align_to_window=None) -> Tensor",
         centred_spectrogram)
      .without_function();
  ops.composite(
      "istft(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? "
      "window=None, bool center=True, bool normalized=False, bool? onesided=None, int? "
      "length=None, bool return_complex=False) -> Tensor",
      signal_of);
}

}  // namespace keyrail::aten
