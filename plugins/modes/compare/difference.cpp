#include "difference.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace keyrail::compare {
namespace {

struct Bounds {
  double rtol;
  double atol;
};

// Room for sums that are taken in another order, or for a few roundings to 16 bits.
Bounds usual_bounds(DType dtype) {
  switch (dtype) {
    case DType::float64:
      return {1e-9, 1e-12};
    case DType::float32:
      return {1e-4, 1e-6};
    case DType::float16:
      return {4e-3, 1e-4};
    default:
      return {3e-2, 1e-3};
  }
}

std::vector<double> numbers_in(const Tensor& flat) {
  return visit_dtype(flat.dtype(), [&]<class T>(std::type_identity<T> /*type*/) {
    return std::vector<double>(flat.data<T>(), flat.data<T>() + flat.numel());
  });
}

// A sum whose terms cancel has the error of its larger neighbours. The median, unlike the mean, is
// not thrown off by a mask's huge values.
double median_magnitude(std::vector<double> numbers) {
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  if (numbers.empty()) {
    return 0;
  }
  const auto middle = numbers.begin() + static_cast<ptrdiff_t>((numbers.size() - 1) / 2);
  std::nth_element(numbers.begin(), middle, numbers.end(),
                   [](double left, double right) { return std::abs(left) < std::abs(right); });
  return std::abs(*middle);
}

struct Mismatches {
  int64_t count = 0;
  int64_t worst_position = 0;
  /// As a multiple of what is allowed.
  double worst = 0;

  void add(int64_t position, double excess) {
    if (++count == 1 || excess > worst) {
      worst_position = position;
      worst = excess;
    }
  }
};

Mismatches compare_floats(const Tensor& actual, const Tensor& expected, Bounds bounds) {
  const std::vector<double> got = numbers_in(actual);
  const std::vector<double> wanted = numbers_in(expected);
  const double typical = median_magnitude(wanted);
  Mismatches mismatches;
  for (int64_t i = 0; i < actual.numel(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) {
      continue;
    }
    const double error = std::abs(got[i] - wanted[i]);
    const double allowed = bounds.atol + bounds.rtol * std::max(std::abs(wanted[i]), typical);
    if (!std::isfinite(error)) {
      mismatches.add(i, INFINITY);
    } else if (error > allowed) {
      mismatches.add(i, error / allowed);
    }
  }
  return mismatches;
}

Mismatches compare_exactly(const Tensor& actual, const Tensor& expected) {
  const size_t size = actual.element_size();
  Mismatches mismatches;
  for (int64_t i = 0; i < actual.numel(); ++i) {
    if (std::memcmp(actual.bytes() + i * size, expected.bytes() + i * size, size) != 0) {
      mismatches.add(i, INFINITY);
    }
  }
  return mismatches;
}

std::string element_at(const Tensor& flat, int64_t position) {
  return visit_dtype(flat.dtype(), [&]<class T>(std::type_identity<T> /*type*/) {
    // A faulty kernel's bool may be any byte.
    using Read = std::conditional_t<std::same_as<T, bool>, uint8_t, T>;
    const Read element = reinterpret_cast<const Read*>(flat.bytes())[position];
    using Shown = std::conditional_t<std::is_class_v<T>, float, Read>;
    std::array<char, 32> digits{};
    return std::string(digits.data(),
                       std::to_chars(digits.begin(), digits.end(), Shown(element)).ptr);
  });
}

std::optional<std::string> difference(const Tensor& actual, const Tensor& expected,
                                      const Tolerance& tolerance) {
  if (actual.dtype() != expected.dtype() || actual.sizes() != expected.sizes()) {
    return text("is ", actual, ", not ", expected);
  }
  const Tensor got = flat_elements(actual);
  const Tensor wanted = flat_elements(expected);
  const Bounds usual = usual_bounds(got.dtype());
  const Bounds bounds{tolerance.rtol.value_or(usual.rtol), tolerance.atol.value_or(usual.atol)};
  const bool is_exact = !is_floating(got.dtype());
  const Mismatches found =
      is_exact ? compare_exactly(got, wanted) : compare_floats(got, wanted, bounds);
  if (found.count == 0) {
    return std::nullopt;
  }
  return text("is ", element_at(got, found.worst_position), " at ",
              IntList(index_at(actual, found.worst_position)), ", not ",
              element_at(wanted, found.worst_position), "; ", found.count, " of its ", got.numel(),
              found.count == 1 ? " numbers differs" : " numbers differ",
              is_exact ? "" : text(" beyond rtol=", bounds.rtol, ",atol=", bounds.atol));
}

std::vector<Tensor> tensors_in(const kr_value& value) {
  std::vector<Tensor> tensors;
  if (value.kind == KR_KIND_FLOAT) {
    tensors.push_back(Tensor::of<float>({static_cast<float>(value.as.real)}, {}));
  }
  for_each_tensor(value, [&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

}  // namespace

std::optional<std::string> difference(const kr_value& actual, const kr_value& expected,
                                      const Tolerance& tolerance) {
  const std::vector<Tensor> got = tensors_in(actual);
  const std::vector<Tensor> wanted = tensors_in(expected);
  if (got.size() != wanted.size() || (got.empty() && describe(actual) != describe(expected))) {
    return text("is ", describe(actual), ", not ", describe(expected));
  }
  for (size_t i = 0; i < got.size(); ++i) {
    if (const auto found = difference(got[i], wanted[i], tolerance)) {
      return got.size() == 1 ? found : text("has an item ", i, " that ", *found);
    }
  }
  return std::nullopt;
}

}  // namespace keyrail::compare
