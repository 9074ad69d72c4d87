// Filling tensors: from other tensors, with a number, with a range and with random bits.
#include <keyrail/philox.hpp>

#include "device/random.hpp"
#include "device/sequence.hpp"
#include "engines/copy.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

void copy(Queue& queue, const Tensor& out, const Tensor& /*self*/, const Tensor& source,
          bool /*non_blocking*/) {
  copy_into(queue, out, source);
}

bool has_real_source(Call& call) { return !is_complex(call.arg<Tensor>(1).dtype()); }

void fill_scalar(Queue& queue, const Tensor& out, const Tensor& /*self*/, Scalar value) {
  fill(queue, out, value);
}

// The arguments after `step` only describe the result.
void arange(Queue& queue, const Tensor& out, Scalar start, Scalar /*end*/, Scalar step,
            const kr_value& /*dtype*/, const kr_value& /*layout*/, const kr_value& /*device*/,
            const kr_value& /*pin_memory*/) {
  const DType wide = is_floating(out.dtype()) ? DType::float64 : DType::int64;
  write_contiguous(queue, out, out.dtype(), [&](const Tensor& target) {
    const RangeArgs args{array_of(target), target.numel(), constant_of(start, wide),
                         constant_of(step, wide)};
    queue.launch_for_each(range_kernel(args.out.dtype), args, args.count);
  });
}

void random_words(Queue& queue, const Tensor& out, int64_t count, int64_t seed, int64_t offset,
                  Device /*device*/) {
  const bool suits = is_aligned(array_of(out), RandomArgs::words_per_thread);
  const Tensor target = suits ? out : queue.empty(out.sizes(), out.dtype());
  queue.launch_for_each(
      random_kernel(),
      {array_of(target), count, static_cast<uint64_t>(seed), static_cast<uint64_t>(offset)},
      pieces(count, RandomArgs::words_per_thread));
  if (!suits) {
    copy_into(queue, out, target);
  }
}

void cat(Queue& queue, const Tensor& out, TensorList parts, int64_t dim) {
  int64_t offset = out.storage_offset();
  for (const Tensor& part : parts) {
    // An empty part of one dimension may stand among parts of any rank.
    if (part.numel() > 0) {
      copy_into(queue, out.restrided(part.sizes(), out.strides(), offset), part);
      offset += part.size(dim) * out.stride(dim);
    }
  }
}

}  // namespace

void add_copying_kernels(const Kernels& kernels) {
  kernels.add("aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)",
              copy, {.prepare = prepare_with<has_real_source>});
  kernels.add("aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)", fill_scalar);
  kernels.add(
      "aten::arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      arange);
  kernels.add(philox::schema, random_words);
  kernels.add("aten::cat(Tensor[] tensors, int dim=0) -> Tensor", cat);
}

}  // namespace keyrail::gpu
