#include "device/map.cuh"

namespace keyrail::gpu {
namespace {

GPU_FUNCTION float sigmoid(float x) { return rough_reciprocal(1 + exp(-x)); }
GPU_FUNCTION double sigmoid(double x) { return 1 / (1 + exp(-x)); }

struct Unary {
  static constexpr int arity = 1;

  template <int width>
  static GPU_FUNCTION Pack<int64_t, width> apply(const MapArgs& args,
                                                 const Pack<int64_t, width>& pack) {
    return each<int64_t>(
        [&](int64_t x) {
          if (args.function == Function::bitwise_not) {
            return args.out.dtype == KR_BOOL ? wrapping(x) ^ 1U : ~wrapping(x);
          }
          return args.function == Function::abs && x > 0 ? wrapping(x) : -wrapping(x);
        },
        pack);
  }

  template <class N, int width>
  static GPU_FUNCTION Pack<N, width> apply(const MapArgs& args, const Pack<N, width>& pack) {
    const auto by = [&](auto function) { return each<N>(function, pack); };
    const N first = value_of<N>(args.parameters[0]);
    const N second = value_of<N>(args.parameters[1]);
    switch (args.function) {
      case Function::abs:
        return by([](N x) { return fabs(x); });
      case Function::neg:
        return by([](N x) { return -x; });
      case Function::floor:
        return by([](N x) { return floor(x); });
      case Function::ceil:
        return by([](N x) { return ceil(x); });
      case Function::round:
        return by([](N x) { return rint(x); });
      case Function::trunc:
        return by([](N x) { return trunc(x); });
      case Function::exp:
        return by([](N x) { return exp(x); });
      case Function::expm1:
        return by([](N x) { return expm1(x); });
      case Function::log:
        return by([](N x) { return log(x); });
      case Function::log1p:
        return by([](N x) { return log1p(x); });
      case Function::sqrt:
        return by([](N x) { return sqrt(x); });
      case Function::rsqrt:
        return by([](N x) { return rsqrt(x); });
      case Function::reciprocal:
        return by([](N x) { return 1 / x; });
      case Function::square:
        return by([](N x) { return x * x; });
      case Function::cube:
        return by([](N x) { return x * x * x; });
      case Function::tanh:
        return by([](N x) { return tanh(x); });
      case Function::erf:
        return by([](N x) { return erf(x); });
      case Function::sigmoid:
        return by([](N x) { return sigmoid(x); });
      case Function::silu:
        return by([](N x) { return x * sigmoid(x); });
      case Function::gelu:
        return by([](N x) { return x / 2 * (1 + erf(x * N(M_SQRT1_2))); });
      case Function::gelu_tanh:
        return by([](N x) {
          return x / 2 * (1 + tanh(N(M_2_SQRTPI * M_SQRT1_2) * (x + N(0.044715) * x * x * x)));
        });
      case Function::hardsigmoid:
        return by([](N x) { return clamped<N>(x + 3, 0, 6) * N(1.0 / 6); });
      case Function::hardswish:
        return by([](N x) { return x * clamped<N>(x + 3, 0, 6) * N(1.0 / 6); });
      case Function::leaky_relu:
        return by([&](N x) { return x > 0 ? x : x * first; });
      default:
        return by([&](N x) { return clamped(x, first, second); });
    }
  }
};

}  // namespace

Variants<MapArgs> unary_kernels(kr_dtype dtype) {
  return variants_of<float, Half, BFloat>(
      dtype, [](auto access) -> Kernel<MapArgs> { return map_kernel<Unary, decltype(access)>; });
}

}  // namespace keyrail::gpu
