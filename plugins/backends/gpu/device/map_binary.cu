#include "device/map.cuh"

namespace keyrail::gpu {
namespace {

// Stored as bool, a sum is `or` and a product is `and`.
struct Arithmetic {
  static constexpr int arity = 2;

  template <class N, int width>
  static GPU_FUNCTION Pack<N, width> apply(const MapArgs& args, const Pack<N, width>& left,
                                           const Pack<N, width>& right) {
    const auto by = [&](auto function) { return each<N>(function, left, right); };
    const N factor = value_of<N>(args.parameters[0]);
    switch (args.function) {
      case Function::add:
        return by([&](N a, N b) { return wrapping(a) + wrapping(b) * wrapping(factor); });
      case Function::mul:
        return by([](N a, N b) { return wrapping(a) * wrapping(b); });
      case Function::maximum:
        return by([](N a, N b) { return greater_of(a, b); });
      case Function::minimum:
        return by([](N a, N b) { return lesser_of(a, b); });
      default:
        break;
    }
    if constexpr (is_integer<N>) {
      switch (args.function) {
        case Function::bitwise_and:
          return by([](N a, N b) { return a & b; });
        case Function::bitwise_or:
          return by([](N a, N b) { return a | b; });
        default:
          return by([](N a, N b) { return a ^ b; });
      }
    } else {
      return by([](N a, N b) { return a / b; });
    }
  }
};

struct Comparison {
  static constexpr int arity = 2;

  template <class N, int width>
  static GPU_FUNCTION Pack<bool, width> apply(const MapArgs& args, const Pack<N, width>& left,
                                              const Pack<N, width>& right) {
    const auto by = [&](auto function) { return each<bool>(function, left, right); };
    switch (args.function) {
      case Function::eq:
        return by([](N a, N b) { return a == b; });
      case Function::ne:
        return by([](N a, N b) { return a != b; });
      case Function::lt:
        return by([](N a, N b) { return a < b; });
      case Function::le:
        return by([](N a, N b) { return a <= b; });
      case Function::gt:
        return by([](N a, N b) { return a > b; });
      default:
        return by([](N a, N b) { return a >= b; });
    }
  }
};

}  // namespace

Variants<MapArgs> arithmetic_kernels(kr_dtype dtype) {
  return variants_of<float, Half, BFloat, double, int64_t, int32_t, bool>(
      dtype,
      [](auto access) -> Kernel<MapArgs> { return map_kernel<Arithmetic, decltype(access)>; });
}

Variants<MapArgs> comparison_kernels(kr_dtype dtype) {
  return variants_of<float, Half, BFloat, int32_t>(dtype, [](auto access) -> Kernel<MapArgs> {
    using Access = decltype(access);
    return map_kernel<Comparison, Vectors<bool, Access::width>, Access>;
  });
}

}  // namespace keyrail::gpu
