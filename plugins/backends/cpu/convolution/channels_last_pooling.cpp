// Pooling of float32 images with adjacent channels, as convolutional networks do it. It walks the
// same regions as a depthwise convolution. See Note [Regions].

#include "convolution/routines.hpp"
#include "families.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

struct Pooling {
  Layer layer;
  std::vector<Region> regions;
  /// For each region. A maximum has none.
  std::vector<float> divisors = {};
};

std::unique_ptr<Pooling> prepare(const Tensor& out, const Tensor& self, const Window& window) {
  if (out.numel() == 0 || self.size(1) == 1 || self.stride(1) != 1 || out.stride(1) != 1) {
    return nullptr;
  }
  const Layer layer{.input = Images::of(self.sizes(), self.strides()),
                    .out = Images::of(out.sizes(), out.strides()),
                    .down = window[0],
                    .across = window[1],
                    .groups = self.size(1),
                    .activation = Activation::none};
  return std::make_unique<Pooling>(Pooling{layer, regions_of(layer)});
}

// The result's sizes already say all that `ceil_mode` does.
std::unique_ptr<Pooling> prepare_maximum(const Tensor& out, const Tensor& self, IntList kernel,
                                         IntList stride, IntList padding, IntList dilation,
                                         bool /*ceil_mode*/) {
  return prepare(out, self, Window::of_pooling(kernel, stride, padding, dilation));
}

// Those in the padding too, but not those that `ceil_mode` puts beyond it.
int64_t padded_taps(const WindowAxis& axis, const Region::Span& span, int64_t size) {
  return std::min(axis.kernel, size + axis.padding - axis.position(span.first));
}

std::unique_ptr<Pooling> prepare_average(const Tensor& out, const Tensor& self, IntList kernel,
                                         IntList stride, IntList padding, bool /*ceil_mode*/,
                                         bool count_include_pad,
                                         std::optional<int64_t> divisor_override) {
  const Window window = Window::of_pooling(kernel, stride, padding);
  std::unique_ptr<Pooling> pooling = prepare(out, self, window);
  if (pooling != nullptr) {
    pooling->divisors.reserve(pooling->regions.size());
    for (const Region& region : pooling->regions) {
      const int64_t padded = padded_taps(window[0], region.down, self.size(2)) *
                             padded_taps(window[1], region.across, self.size(3));
      pooling->divisors.push_back(
          divisor_override.value_or(count_include_pad ? padded : region.depth()));
    }
  }
  return pooling;
}

void run(const Call& call) {
  const Layer& layer = call.prepared<Pooling>().layer;
  const std::span regions = call.prepared<Pooling>().regions;
  const std::span divisors = call.prepared<Pooling>().divisors;
  const ConvolutionRoutines& routines = convolution_routines();
  float* const out = unbox<Tensor>(call.slots()[0]).data<float>();
  const float* const input = call.arg<Tensor>(0).data<float>();
  const int64_t channels = layer.input.sizes.channel;
  const int64_t taps = std::min(layer.taps(), layer.input.sizes.y * layer.input.sizes.x);
  const int64_t grain = grain_for(taps * divide_up(channels, routines.lanes));
  parallel_for(call, layer.out.pixels(), grain, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += PixelBlock::capacity) {
      const PixelBlock block(layer, regions, first, std::min(end, first + PixelBlock::capacity));
      for (const Strip& strip : block.strips()) {
        if (divisors.empty()) {
          routines.pool_maximum(out, input, channels, strip, 1);
        } else {
          routines.pool_average(out, input, channels, strip,
                                divisors[strip.region - regions.data()]);
        }
      }
    }
  });
}

}  // namespace

void add_channels_last_pooling_kernels(const Kernels& kernels) {
  const kr_dtype_set floats = dtype_set({DType::float32});
  kernels.add(
      "aten::max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
      "int[2] dilation=1, bool ceil_mode=False) -> Tensor",
      run,
      {.dtypes = floats, .prepare = prepare_with<prepare_maximum>, .flags = KR_KERNEL_REAL_TIME});
  kernels.add(
      "aten::avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
      "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
      run,
      {.dtypes = floats, .prepare = prepare_with<prepare_average>, .flags = KR_KERNEL_REAL_TIME});
}

}  // namespace keyrail::cpu
