#include "fft/plan.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace keyrail::cpu {
namespace {

// KissFFT spends p steps on each element for each prime factor p. Past this, a convolution is less.
constexpr size_t largest_direct_factor = 64;

bool has_large_factor(size_t length) {
  for (size_t factor = 2; factor <= largest_direct_factor && length > 1; ++factor) {
    while (length % factor == 0) {
      length /= factor;
    }
  }
  return length > 1;
}

}  // namespace

FourierPlan::Method FourierPlan::method_for(size_t length, bool is_real) {
  if (has_large_factor(length)) {
    return Method::convolution;
  }
  return is_real && length % 2 == 0 ? Method::half_length : Method::direct;
}

size_t FourierPlan::inner_length(size_t length) const {
  if (method_ == Method::convolution) {
    return std::bit_ceil(2 * length - 1);
  }
  return method_ == Method::half_length ? length / 2 : length;
}

FourierPlan::FourierPlan(size_t length, bool is_real)
    : method_(method_for(length, is_real)),
      input_(inner_length(length)),
      output_(input_.size()),
      inner_(input_.size(), false) {
  if (method_ != Method::convolution) {
    return;
  }
  const size_t padded = input_.size();
  // k * k, less whole turns, so that the angle keeps its precision.
  size_t square = 0;
  for (size_t k = 0; k < length; ++k) {
    const double turns = static_cast<double>(square) / static_cast<double>(length);
    chirp_.push_back(std::polar(1.0, -std::numbers::pi * turns));
    input_[k] = input_[(padded - k) % padded] = std::conj(chirp_[k]) / static_cast<double>(padded);
    square = (square + 2 * k + 1) % (2 * length);
  }
  filter_spectrum_.resize(padded);
  inner_.transform(input_.data(), filter_spectrum_.data());
}

void FourierPlan::transform(std::span<Complex> line) {
  if (method_ == Method::convolution) {
    convolve(line);
  } else if (method_ == Method::half_length) {
    transform_real(line);
  } else {
    inner_.transform(line.data(), output_.data());
    std::copy(output_.begin(), output_.end(), line.begin());
  }
}

void FourierPlan::transform_real(std::span<Complex> line) {
  const size_t half = input_.size();
  for (size_t k = 0; k < half; ++k) {
    input_[k] = {line[2 * k].real(), line[2 * k + 1].real()};
  }
  inner_.transform_real(reinterpret_cast<const double*>(input_.data()), output_.data());
  // The two frequencies that are real come packed as one number.
  line[0] = output_[0].real();
  line[half] = output_[0].imag();
  for (size_t k = 1; k < half; ++k) {
    line[k] = output_[k];
    line[2 * half - k] = std::conj(output_[k]);
  }
}

// Bluestein's algorithm. The inverse transform in it is a forward one between two conjugations.
void FourierPlan::convolve(std::span<Complex> line) {
  const auto end =
      std::transform(line.begin(), line.end(), chirp_.begin(), input_.begin(), std::multiplies());
  std::fill(end, input_.end(), 0);
  inner_.transform(input_.data(), output_.data());
  for (size_t k = 0; k < input_.size(); ++k) {
    input_[k] = std::conj(output_[k] * filter_spectrum_[k]);
  }
  inner_.transform(input_.data(), output_.data());
  for (size_t k = 0; k < line.size(); ++k) {
    line[k] = std::conj(output_[k]) * chirp_[k];
  }
}

}  // namespace keyrail::cpu
