#include "dense/onednn.hpp"

#include <oneapi/dnnl/dnnl.hpp>

#include <map>

#include "copy.hpp"
#include "dense/packed_weights.hpp"
#include "threads.hpp"

namespace keyrail::cpu::onednn {
namespace {

using Layout = dnnl::memory::desc;
using Sizes = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;

// How BLAS describes a matrix.
struct Stored {
  char transposition;
  int64_t leading_stride;
};

std::optional<Stored> stored_as(Matrices<const float> matrix, int64_t rows, int64_t columns) {
  if (matrix.column_stride == 1 && matrix.row_stride >= columns) {
    return Stored{'N', matrix.row_stride};
  }
  if (matrix.row_stride == 1 && matrix.column_stride >= rows) {
    return Stored{'T', matrix.column_stride};
  }
  return std::nullopt;
}

// Never destroyed: other threads may be running models while the process exits.
const dnnl::engine& engine() {
  static const auto* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
}

dnnl::memory memory_at(const Layout& layout, void* data) { return {layout, engine(), data}; }

Layout float_layout(const Sizes& sizes, Tag tag) {
  return {sizes, dnnl::memory::data_type::f32, tag};
}

Layout channels_last_layout(IntList sizes) {
  constexpr std::array tags = {Tag::nwc, Tag::nhwc, Tag::ndhwc};
  return float_layout({sizes.begin(), sizes.end()}, tags[sizes.size() - 3]);
}

// oneDNN gives the groups a dimension of their own.
Sizes weight_sizes(const Convolution& convolution) {
  Sizes sizes(convolution.weight.sizes().begin(), convolution.weight.sizes().end());
  if (convolution.groups > 1) {
    sizes[0] /= convolution.groups;
    sizes.insert(sizes.begin(), convolution.groups);
  }
  return sizes;
}

dnnl::convolution_forward::primitive_desc describe(const Tensor& result,
                                                   const Convolution& convolution) {
  Sizes strides;
  Sizes gaps;
  Sizes padding;
  for (size_t axis = 0; axis < convolution.window.rank(); ++axis) {
    strides.push_back(convolution.window[axis].stride);
    gaps.push_back(convolution.window[axis].dilation - 1);
    padding.push_back(convolution.window[axis].padding);
  }
  const Layout input = channels_last_layout(convolution.input.sizes());
  const Layout weight = float_layout(weight_sizes(convolution), Tag::any);
  const Layout bias = convolution.bias ? float_layout({result.size(1)}, Tag::a) : Layout();
  const Layout output = channels_last_layout(result.sizes());
  // With its own scratchpad, a primitive could not run on two threads at once.
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);

  constexpr auto kind = dnnl::prop_kind::forward_inference;
  constexpr auto direct = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), kind,    direct, input,   weight,  bias,
          output,   strides, gaps,   padding, padding, attributes};
#else
  const dnnl::convolution_forward::desc operation(kind, direct, input, weight, bias, output,
                                                  strides, gaps, padding, padding);
  return {operation, attributes, engine()};
#endif
}

// A convolution compiled for one shape and one number of threads.
struct Plan {
  explicit Plan(const dnnl::convolution_forward::primitive_desc& description)
      : primitive(description),
        input(description.src_desc()),
        weight(description.weights_desc()),
        bias(description.bias_desc()),
        output(description.dst_desc()),
        scratchpad(description.scratchpad_desc()) {}

  dnnl::convolution_forward primitive;
  Layout input;
  Layout weight;
  Layout bias;
  Layout output;
  Layout scratchpad;
};

// Keeps the plans that were used last.
class PlanCache {
 public:
  std::shared_ptr<const Plan> find(const Tensor& result, const Convolution& convolution,
                                   int threads) {
    const Key key = key_of(convolution, threads);
    const std::lock_guard lock(mutex_);
    auto found = plans_.find(key);
    if (found == plans_.end()) {
      make_room();
      found =
          plans_.emplace(key, Entry{std::make_shared<Plan>(describe(result, convolution))}).first;
    }
    found->second.last_use = ++clock_;
    return found->second.plan;
  }

 private:
  static constexpr size_t capacity = 1024;

  using Key = std::array<int64_t, 6 + 5 * Window::max_rank>;
  struct Entry {
    std::shared_ptr<const Plan> plan;
    uint64_t last_use = 0;
  };

  static Key key_of(const Convolution& convolution, int threads) {
    const Tensor& input = convolution.input;
    Key key = {input.size(0),      input.size(1), convolution.weight.size(0),
               convolution.groups, threads,       convolution.bias ? 1 : 0};
    for (size_t axis = 0; axis < convolution.window.rank(); ++axis) {
      const WindowAxis& window = convolution.window[axis];
      const std::array along = {input.sizes()[2 + axis], window.kernel, window.stride,
                                window.padding, window.dilation};
      std::copy(along.begin(), along.end(), &key[6 + along.size() * axis]);
    }
    return key;
  }

  void make_room() {
    if (plans_.size() == capacity) {
      plans_.erase(std::min_element(plans_.begin(), plans_.end(), [](const auto& a, const auto& b) {
        return a.second.last_use < b.second.last_use;
      }));
    }
  }

  std::mutex mutex_;
  uint64_t clock_ = 0;
  std::map<Key, Entry> plans_;
};

PackedWeight pack_weight(const Call& call, const Convolution& convolution, const Layout& layout,
                         dnnl::stream& stream) {
  constexpr std::array row_major = {Tag::abc, Tag::abcd, Tag::abcde, Tag::abcdef};
  const Tensor weight = as_contiguous(call, convolution.weight, DType::float32);
  const Sizes sizes = weight_sizes(convolution);
  auto packed = std::make_shared<Scratch<float>>(layout.get_size() / sizeof(float));
  dnnl::memory source = memory_at(float_layout(sizes, row_major[sizes.size() - 3]), weight.bytes());
  dnnl::memory target = memory_at(layout, packed->data());
  dnnl::reorder(source, target).execute(stream, source, target);
  stream.wait();
  return packed;
}

}  // namespace

bool can_multiply(const MatrixProduct<float>& product) {
  return stored_as(product.left, product.rows, product.depth) &&
         stored_as(product.right, product.depth, product.columns);
}

void multiply(const Call& call, const MatrixProduct<float>& product, bool adds_to_out) {
  const Stored left = *stored_as(product.left, product.rows, product.depth);
  const Stored right = *stored_as(product.right, product.depth, product.columns);
  const ThreadLimit threads(call);
  const dnnl_status_t status = dnnl_sgemm(
      left.transposition, right.transposition, product.rows, product.columns, product.depth,
      product.alpha, product.left.data, left.leading_stride, product.right.data,
      right.leading_stride, adds_to_out ? 1 : 0, product.out.data, product.out.row_stride);
  dnnl::error::wrap_c_api(status, "oneDNN could not multiply the matrices");
}

bool can_convolve(const Convolution& convolution) {
  // oneDNN works out a window in 32 bits, and with numbers near that limit it fails or hangs.
  constexpr int64_t limit = 1 << 16;
  for (size_t axis = 0; axis < convolution.window.rank(); ++axis) {
    const WindowAxis& window = convolution.window[axis];
    if (std::max({window.stride, window.padding, window.dilation}) > limit) {
      return false;
    }
  }
  return !convolution.is_transposed;
}

void convolve(const Call& call, const Tensor& result, const Convolution& convolution) {
  static auto* const plans = new PlanCache();
  const ThreadLimit threads(call);
  const std::shared_ptr<const Plan> plan = plans->find(result, convolution, threads.count());
  dnnl::stream stream(engine());

  const auto pack = [&] { return pack_weight(call, convolution, plan->weight, stream); };
  const PackedWeight weight =
      convolution.weight.is_constant()
          ? PackedWeights<Layout>::find(convolution.weight, plan->weight, pack)
          : pack();
  const Scratch<std::byte> scratchpad(plan->scratchpad.get_size());

  std::unordered_map<int, dnnl::memory> arguments = {
      {DNNL_ARG_SRC, memory_at(plan->input, convolution.input.bytes())},
      {DNNL_ARG_WEIGHTS, memory_at(plan->weight, weight->data())},
      {DNNL_ARG_DST, memory_at(plan->output, result.bytes())}};
  if (convolution.bias) {
    arguments.emplace(DNNL_ARG_BIAS, memory_at(plan->bias, convolution.bias.bytes()));
  }
  if (scratchpad.data() != nullptr) {
    arguments.emplace(DNNL_ARG_SCRATCHPAD, memory_at(plan->scratchpad, scratchpad.data()));
  }
  plan->primitive.execute(stream, arguments);
  stream.wait();
}

}  // namespace keyrail::cpu::onednn
