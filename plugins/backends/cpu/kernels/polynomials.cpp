// Orthogonal polynomials, by their three-term recurrences in float64.
#include <cmath>

#include "engines/formula.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

// The polynomial of degree 0 is 1 and that of degree 1 is `first`. `next(k, current, previous)`
// gives that of degree k + 1.
template <class Next>
double by_recurrence(int64_t degree, double first, const Next& next) {
  if (degree <= 0) {
    return degree == 0 ? 1 : 0;
  }
  double previous = 1;
  double current = first;
  for (int64_t k = 1; k < degree && !std::isnan(current); ++k) {
    previous = std::exchange(current, next(static_cast<double>(k), current, previous));
  }
  return current;
}

// The four kinds differ only in their polynomial of degree 1.
double chebyshev(double x, int64_t degree, double first) {
  // Within [-1, 1] nothing overflows to end the loop, but the recurrence has a closed form.
  if (degree > 64 && std::abs(x) <= 1) {
    const auto n = static_cast<double>(degree);
    if (std::abs(x) == 1) {
      return (degree % 2 == 0 ? 1 : x) * (1 + n * (first * x - 1));
    }
    const double angle = std::acos(x);
    return std::cos(n * angle) + (first - x) * std::sin(n * angle) / std::sin(angle);
  }
  return by_recurrence(degree, first, [&](double /*k*/, double current, double previous) {
    return 2 * x * current - previous;
  });
}

double chebyshev_t(double x, int64_t degree) { return chebyshev(x, degree, x); }
double chebyshev_u(double x, int64_t degree) { return chebyshev(x, degree, 2 * x); }
double chebyshev_v(double x, int64_t degree) { return chebyshev(x, degree, 2 * x - 1); }
double chebyshev_w(double x, int64_t degree) { return chebyshev(x, degree, 2 * x + 1); }

template <auto polynomial>
double shifted(double x, int64_t degree) {
  return polynomial(2 * x - 1, degree);
}

// The physicists' polynomials have the scale 2, and the probabilists' 1.
template <int scale>
double hermite(double x, int64_t degree) {
  return by_recurrence(degree, scale * x, [&](double k, double current, double previous) {
    return scale * (x * current - k * previous);
  });
}

double laguerre(double x, int64_t degree) {
  return by_recurrence(degree, 1 - x, [&](double k, double current, double previous) {
    return ((2 * k + 1 - x) * current - k * previous) / (k + 1);
  });
}

double legendre(double x, int64_t degree) {
  return by_recurrence(degree, x, [&](double k, double current, double previous) {
    return ((2 * k + 1) * x * current - k * previous) / (k + 1);
  });
}

template <auto polynomial>
void add(const Kernels& kernels, std::string_view name) {
  const auto function = [](double x, double n) { return polynomial(x, Scalar(n).to<int64_t>()); };
  add_formula(kernels, text("aten::special_", name, "(Tensor x, Tensor n) -> Tensor").c_str(),
              Formula().plain<floating_dtypes>(function, Cost::library_call));
}

}  // namespace

void add_polynomial_kernels(const Kernels& kernels) {
  add<chebyshev_t>(kernels, "chebyshev_polynomial_t");
  add<chebyshev_u>(kernels, "chebyshev_polynomial_u");
  add<chebyshev_v>(kernels, "chebyshev_polynomial_v");
  add<chebyshev_w>(kernels, "chebyshev_polynomial_w");
  add<shifted<chebyshev_t>>(kernels, "shifted_chebyshev_polynomial_t");
  add<shifted<chebyshev_u>>(kernels, "shifted_chebyshev_polynomial_u");
  add<shifted<chebyshev_v>>(kernels, "shifted_chebyshev_polynomial_v");
  add<shifted<chebyshev_w>>(kernels, "shifted_chebyshev_polynomial_w");
  add<hermite<2>>(kernels, "hermite_polynomial_h");
  add<hermite<1>>(kernels, "hermite_polynomial_he");
  add<laguerre>(kernels, "laguerre_polynomial_l");
  add<legendre>(kernels, "legendre_polynomial_p");
}

}  // namespace keyrail::cpu
