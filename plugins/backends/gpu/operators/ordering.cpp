// Operators for which the order of the elements matters.
#include <algorithm>

#include "device/sequence.hpp"
#include "device/sort.hpp"
#include "engines/copy.hpp"
#include "engines/lookup.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

// `args` has its arrays and sizes. A long line is scanned in chunks, each from the scanned totals
// of those before it.
void scan(Queue& queue, ScanArgs args) {
  constexpr int64_t steps_per_chunk = 64;
  const int warp = queue.properties().warp_size;
  args.team = args.stride < warp ? power_of_two(args.length, warp) : 1;
  args.chunk_length = std::min(args.length, args.team * steps_per_chunk);
  args.chunks = pieces(args.length, args.chunk_length);
  const int64_t tasks = args.outer * args.chunks * args.stride;
  const Kernel<ScanArgs> kernel = scan_kernel(args.in.dtype);

  if (args.chunks > 1) {
    args.totals = queue.scratch(tasks * sizeof(int64_t));
    ScanArgs summing = args;
    summing.out = {};
    queue.launch_for_each(kernel, summing, tasks * args.team);

    ScanArgs totals = args;
    const bool is_real = is_floating(static_cast<DType>(args.in.dtype));
    totals.in = totals.out = {args.totals, is_real ? KR_FLOAT64 : KR_INT64};
    totals.length = args.chunks;
    scan(queue, totals);
  }
  queue.launch_for_each(kernel, args, tasks * args.team);
}

// Both tensors are contiguous, and not empty.
void scan(Queue& queue, const Tensor& out, const Tensor& x, int64_t length, int64_t stride) {
  ScanArgs args{};
  args.in = array_of(x);
  args.out = array_of(out);
  args.outer = x.numel() / length / stride;
  args.length = length;
  args.stride = stride;
  scan(queue, args);
}

void cumsum(Queue& queue, const Tensor& out, const Tensor& x, int64_t dim,
            std::optional<DType> /*dtype*/) {
  if (x.numel() <= 1) {
    return copy_into(queue, out, x);
  }
  const int64_t stride = product(x.sizes().subspan(wrap_dim(dim, x.dim()) + 1));
  write_contiguous(queue, out, out.dtype(), [&](const Tensor& target) {
    scan(queue, target, as_contiguous(queue, x), x.size(dim), stride);
  });
}

// The one operator here that waits for the device: the size of its result depends on the data.
Tensor nonzero(Queue& queue, const Tensor& x) {
  if (x.numel() == 0) {
    return queue.empty({0, x.dim()}, DType::int64);
  }
  const Tensor counts = queue.empty({x.numel()}, DType::int64);
  scan(queue, counts, as_contiguous(queue, x, DType::boolean), x.numel(), 1);
  const Tensor total = Tensor::empty({}, DType::int64);
  total.storage().copy_from(counts.storage(), sizeof(int64_t), counts.nbytes() - sizeof(int64_t));
  queue.device().synchronize();

  Tensor out = queue.empty({*total.data<int64_t>(), x.dim()}, DType::int64);
  NonzeroArgs args{
      counts.data<int64_t>(), out.data<int64_t>(), x.numel(), static_cast<int>(x.dim()), {}};
  std::copy(x.sizes().begin(), x.sizes().end(), args.sizes);
  queue.launch_for_each(nonzero_kernel(), args, args.count);
  return out;
}

// Where the first `count` elements of each sorted line came from. The lines are the last dimension.
Tensor sorted_positions(Queue& queue, const Tensor& lines, int64_t count, bool descending) {
  const Tensor input = as_contiguous(queue, lines);
  SortArgs args{};
  args.in = array_of(input);
  args.descending = descending;
  args.kept_length = input.size(-1);
  args.lines = input.numel() / args.kept_length;

  // Has the next pass read what the last one wrote.
  Tensor read;
  Tensor written;
  const auto plan_pass = [&](int64_t stretch) {
    args.length = args.kept_length;
    args.stretch = stretch;
    args.kept = std::min(count, stretch);
    args.kept_length =
        args.length / stretch * args.kept + std::min(args.length % stretch, args.kept);
    read = std::move(written);
    written = queue.empty({args.lines, args.kept_length, 2}, DType::int64);
    args.from = std::exchange(args.to, reinterpret_cast<SortItem*>(written.bytes()));
  };

  const int first_stretch = power_of_two(input.size(-1), SortArgs::max_first_stretch);
  plan_pass(first_stretch);
  const int threads = std::max(first_stretch, block_threads);
  queue.launch(first_sort_kernel(args.in.dtype), args,
               pieces(args.lines * pieces(args.length, first_stretch), threads / first_stretch), 1,
               threads);
  while (args.length > args.stretch) {
    plan_pass(2 * args.kept);
    queue.launch_for_each(merge_kernel(), args, args.lines * args.length);
  }

  Dims sizes = input.sizes();
  sizes.back() = count;
  Dims strides = sizes;
  int64_t stride = 2;
  for (size_t d = sizes.size(); d-- > 0; stride *= sizes[d]) {
    strides[d] = stride;
  }
  return written.restrided(sizes, strides, 1);
}

// The results may be shorter than `x` along `dim`.
void sort(Queue& queue, const Tensor& values, const Tensor& positions, const Tensor& x,
          std::optional<bool> /*stable*/, int64_t dim, bool descending) {
  if (x.numel() <= 1) {
    fill(queue, positions, 0);
    return copy_into(queue, values, x);
  }
  dim = wrap_dim(dim, x.dim());
  const int64_t last = x.dim() - 1;
  copy_into(queue, moved(positions, dim, last),
            sorted_positions(queue, moved(x, dim, last), positions.size(dim), descending));
  take(queue, values, x, lookup_along(x, dim, positions));
}

void topk(Queue& queue, const Tensor& values, const Tensor& positions, const Tensor& x,
          int64_t /*k*/, int64_t dim, bool largest, bool /*sorted*/) {
  if (values.numel() > 0) {
    sort(queue, values, positions, x, true, dim, largest);
  }
}

}  // namespace

void add_ordering_kernels(const Kernels& kernels) {
  kernels.add("aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumsum);
  kernels.add("aten::nonzero(Tensor self) -> Tensor", nonzero);
  kernels.add(
      "aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> "
      "(Tensor values, Tensor indices)",
      sort);
  kernels.add(
      "aten::topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> "
      "(Tensor values, Tensor indices)",
      topk);
}

}  // namespace keyrail::gpu
