#pragma once

#include <kissfft.hh>

#include <complex>
#include <span>
#include <vector>

namespace keyrail::cpu {

using Complex = std::complex<double>;

/// The forward Fourier transform of one length, in O(n log n) for any length. It is in doubles for
/// every dtype, since KissFFT works out its factors in the precision of its data. For one thread.
class FourierPlan {
 public:
  /// `is_real` promises that the imaginary parts of each signal are 0.
  FourierPlan(size_t length, bool is_real);

  /// Replaces a signal of that length with its spectrum.
  void transform(std::span<Complex> line);

 private:
  enum class Method { direct, half_length, convolution };

  static Method method_for(size_t length, bool is_real);
  size_t inner_length(size_t length) const;
  void transform_real(std::span<Complex> line);
  void convolve(std::span<Complex> line);

  Method method_;
  std::vector<Complex> input_;
  std::vector<Complex> output_;
  kissfft<double> inner_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_spectrum_;
};

}  // namespace keyrail::cpu
