// Fourier transforms of tensors, one dimension at a time.
#include "families.hpp"
#include "fft/plan.hpp"
#include "threads.hpp"

#include <keyrail/loop.hpp>

#include <algorithm>

namespace keyrail::cpu {
namespace {

// The steps that one element of a line costs, and so too the making of a plan.
constexpr int64_t steps_per_element = 32;

// A tensor's elements along one dimension, from an offset in elements.
template <class T>
class Line {
 public:
  Line(const Tensor& x, int64_t dim, int64_t offset)
      : parts_(is_complex(x.dtype()) ? 2 : 1),
        first_(reinterpret_cast<T*>(x.bytes()) + offset * parts_),
        step_(x.stride(dim) * parts_) {}

  Complex get(int64_t i) const {
    return {first_[i * step_], parts_ == 2 ? first_[i * step_ + 1] : 0};
  }

  void set(int64_t i, Complex value) const {
    first_[i * step_] = static_cast<T>(value.real());
    if (parts_ == 2) {
      first_[i * step_ + 1] = static_cast<T>(value.imag());
    }
  }

 private:
  int64_t parts_;
  T* first_;
  int64_t step_;
};

// The transform along one dimension. If `out` is real, `in` is half of a symmetric spectrum. If
// `in` is real, `out` may have room for only half. The two may be one tensor.
struct Pass {
  const Tensor& out;
  const Tensor& in;
  int64_t dim;
  int64_t normalization;
  bool is_forward;

  int64_t length() const { return is_complex(out.dtype()) ? in.size(dim) : out.size(dim); }

  // An inverse transform is a forward one between two conjugations.
  Complex directed(Complex z) const { return is_forward ? z : std::conj(z); }

  template <class T>
  void load(const Line<T>& source, std::span<Complex> line) const {
    const int64_t size = std::ssize(line);
    const int64_t known = is_complex(out.dtype()) ? size : size / 2 + 1;
    const int64_t given = std::min(known, in.size(dim));
    for (int64_t i = 0; i < known; ++i) {
      line[i] = i < given ? directed(source.get(i)) : 0;
    }
    for (int64_t i = known; i < size; ++i) {
      line[i] = std::conj(line[size - i]);
    }
  }

  template <class T>
  void run_lines(const Loop& lines, int64_t begin, int64_t end) const {
    const double scale = std::pow(length(), -0.5 * static_cast<double>(normalization));
    const int64_t kept = out.size(dim);
    FourierPlan plan(length(), !is_complex(in.dtype()));
    std::vector<Complex> line(length());
    for (Loop::Cursor cursor(lines, 0, begin); begin < end; cursor.advance(), ++begin) {
      load(Line<T>(in, dim, cursor.offsets()[1]), line);
      plan.transform(line);
      const Line<T> target(out, dim, cursor.offsets()[0]);
      for (int64_t i = 0; i < kept; ++i) {
        target.set(i, directed(line[i]) * scale);
      }
    }
  }

  void run(const Call& call) const {
    Dims sizes = out.sizes();
    sizes[wrap_dim(dim, out.dim())] = 1;
    const Loop lines(sizes, {out.strides(), in.strides()});
    const bool is_single = real_dtype(out.dtype()) == DType::float32;
    parallel_for(call, lines.numel(), grain_for(length() * steps_per_element),
                 [&](int64_t begin, int64_t end) {
                   is_single ? run_lines<float>(lines, begin, end)
                             : run_lines<double>(lines, begin, end);
                 });
  }
};

void complex_to_complex(Call& call, const Tensor& out, const Tensor& x, IntList dims,
                        int64_t normalization, bool is_forward) {
  if (dims.empty()) {
    Operator("aten::copy_").call(out, x);
  }
  for (size_t i = 0; i < dims.size(); ++i) {
    Pass{out, i == 0 ? x : out, dims[i], normalization, is_forward}.run(call);
  }
}

void real_to_complex(Call& call, const Tensor& out, const Tensor& x, IntList dims,
                     int64_t normalization, bool /*onesided*/) {
  Pass{out, x, dims.back(), normalization, true}.run(call);
  if (dims.size() > 1) {
    complex_to_complex(call, out, out, dims.first(dims.size() - 1), normalization, true);
  }
}

void complex_to_real(Call& call, const Tensor& out, const Tensor& x, IntList dims,
                     int64_t normalization, int64_t /*last_dim_size*/) {
  const Tensor half = dims.size() > 1 ? Tensor::empty(x.sizes(), x.dtype(), x.device()) : x;
  if (dims.size() > 1) {
    complex_to_complex(call, half, x, dims.first(dims.size() - 1), normalization, false);
  }
  Pass{out, half, dims.back(), normalization, false}.run(call);
}

}  // namespace

void add_fourier_kernels(const Kernels& kernels) {
  const KernelOptions on_complex{.dtypes = KR_COMPLEX_DTYPES};
  kernels.add(
      "aten::_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor",
      complex_to_complex, on_complex);
  kernels.add("aten::_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor",
              real_to_complex);
  kernels.add(
      "aten::_fft_c2r(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor",
      complex_to_real, on_complex);
}

}  // namespace keyrail::cpu
