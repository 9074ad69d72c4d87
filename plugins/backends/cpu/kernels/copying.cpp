// Filling tensors: from other tensors, with a number and with a range.
#include "copy.hpp"
#include "engines/elements.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

void copy(Call& call, const Tensor& out, const Tensor& /*self*/, const Tensor& source,
          bool /*non_blocking*/) {
  copy_into(call, out, source);
}

void fill_scalar(Call& call, const Tensor& out, const Tensor& /*self*/, Scalar value) {
  fill(call, out, value);
}

template <class T>
void write_range(const Call& call, const Tensor& out, Scalar start, Scalar step) {
  const auto first = wrapping(start.to<T>());
  const auto gap = wrapping(step.to<T>());
  const Dims unit_stride = {1};
  std::array<T, 1024> block;
  for (int64_t done = 0; done < out.numel(); done += std::ssize(block)) {
    const Dims count = {std::min(std::ssize(block), out.numel() - done)};
    for (int64_t i = 0; i < count[0]; ++i) {
      block[i] = static_cast<T>(first + gap * wrapping(static_cast<T>(done + i)));
    }
    std::byte* const target = out.bytes() + done * out.stride(0) * out.element_size();
    copy_into(call, Strided(target, out.dtype(), count, out.strides()),
              Strided(block.data(), dtype_of<T>, count, unit_stride));
  }
}

// The arguments after `step` only describe the result.
void arange(Call& call, const Tensor& out, Scalar start, Scalar /*end*/, Scalar step,
            const kr_value& /*dtype*/, const kr_value& /*layout*/, const kr_value& /*device*/,
            const kr_value& /*pin_memory*/) {
  (is_floating(out.dtype()) ? write_range<double> : write_range<int64_t>)(call, out, start, step);
}

void cat(Call& call, const Tensor& out, TensorList parts, int64_t dim) {
  std::byte* next = out.bytes();
  for (const Tensor& part : parts) {
    // An empty part of one dimension may stand among parts of any rank.
    if (part.numel() > 0) {
      copy_into(call, Strided(next, out.dtype(), part.sizes(), out.strides()), part);
      next += part.size(dim) * out.stride(dim) * out.element_size();
    }
  }
}

}  // namespace

void add_copying_kernels(const Kernels& kernels) {
  kernels.add("aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)",
              copy, real_time());
  kernels.add("aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)", fill_scalar,
              real_time());
  kernels.add(
      "aten::arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      arange, real_time());
  kernels.add("aten::cat(Tensor[] tensors, int dim=0) -> Tensor", cat, real_time());
}

}  // namespace keyrail::cpu
