// Sums, products, means, extremes and their positions, over dimensions.
#include <algorithm>

#include "device/fold.hpp"
#include "engines/queue.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

// Enough blocks that the last wave's idle processors hardly count.
constexpr int64_t blocks_per_processor = 8;
// What a thread should have to fold, at least, before more threads or another launch are used.
constexpr int64_t share_before_more_threads = 8;
constexpr int64_t share_before_more_parts = 16;

bool runs_across(const ReductionLoops& loops) {
  const int64_t kept_step = loops.kept.strides(0)[0];
  return loops.reduced.numel() <= 1 || (kept_step != 0 && kept_step < loops.reduced.strides(0)[0]);
}

bool allows_vectors(const Loop& inner, const Loop& other, const Array& in, int width) {
  return inner.size(0) % width == 0 && runs_in_vectors(inner, 0, in, width) &&
         keeps_alignment(other, 0, width, 0);
}

// Where neighbouring elements belong to different results, a warp's worth of results share a block.
// Where results are many, a team keeps to one warp, which needs no barrier.
int team_size(const FoldArgs& args, const runtime::Properties& device) {
  const int warp = device.warp_size;
  const bool are_many =
      args.kept.count * warp >= blocks_per_processor * device.processors * block_threads;
  const int along = are_many ? warp : block_threads;
  return power_of_two(pieces(args.folded.count, share_before_more_threads),
                      args.across ? block_threads / power_of_two(args.kept.count, warp) : along);
}

struct Folding {
  Fold fold;
  bool least = false;
  bool averages = false;
};

void reduce(Queue& queue, const Tensor& out, const Tensor& x, IntList dims, const Folding& how) {
  if (out.numel() == 0) {
    return;
  }
  const ReductionLoops loops = reduction_loops(
      out, x, dims, how.fold == Fold::position ? Loop::Order::logical : Loop::Order::memory);
  FoldArgs args{};
  args.in = array_of(x);
  args.out = array_of(out);
  args.least = how.least;
  args.divisor = how.averages ? loops.reduced.numel() : 1;
  args.across = runs_across(loops);
  args.out_step = loops.kept.strides(0)[1];

  const FoldKernels kernels = fold_kernels(how.fold, args.in.dtype);
  const bool by_vectors =
      kernels.fold.vectors &&
      allows_vectors(args.across ? loops.kept : loops.reduced,
                     args.across ? loops.reduced : loops.kept, args.in, kernels.fold.width);
  const int width = by_vectors ? kernels.fold.width : 1;
  args.kept = queue.walk(loops.kept, args.across ? width : 1);
  args.folded = queue.walk(loops.reduced, args.across ? 1 : width);
  args.team = team_size(args, queue.properties());

  const int64_t blocks = pieces(args.kept.count, block_threads / args.team);
  const int64_t parts = std::min(blocks_per_processor * queue.properties().processors / blocks,
                                 args.folded.count / (args.team * share_before_more_parts));
  args.parts = static_cast<int>(std::max<int64_t>(parts, 1));
  args.part_length = pieces(args.folded.count, int64_t{args.parts} * args.team) * args.team;
  args.partials = queue.scratch(parts > 1 ? out.numel() * parts * FoldArgs::partial_bytes : 0);
  queue.launch(by_vectors ? kernels.fold.vectors : kernels.fold.singles, args, blocks, args.parts);

  if (args.partials != nullptr) {
    args.kept = queue.walk(loops.kept);
    args.team = power_of_two(pieces(parts, 2), block_threads);
    queue.launch_for_each(kernels.finish, args, args.kept.count * args.team);
  }
}

template <bool averages>
void sum(Queue& queue, const Tensor& out, const Tensor& x, std::optional<IntList> dims,
         bool /*keepdim*/, std::optional<DType> /*dtype*/) {
  reduce(queue, out, x, dims.value_or(IntList()), {.fold = Fold::sum, .averages = averages});
}

void prod(Queue& queue, const Tensor& out, const Tensor& x, int64_t dim, bool /*keepdim*/,
          std::optional<DType> /*dtype*/) {
  reduce(queue, out, x, {dim}, {.fold = Fold::product});
}

template <bool least>
void extreme(Queue& queue, const Tensor& out, const Tensor& x, IntList dims, bool /*keepdim*/) {
  reduce(queue, out, x, dims, {.fold = Fold::extreme, .least = least});
}

template <bool least>
void position(Queue& queue, const Tensor& out, const Tensor& x, std::optional<int64_t> dim,
              bool /*keepdim*/) {
  reduce(queue, out, x, dim ? Dims{*dim} : Dims(), {.fold = Fold::position, .least = least});
}

}  // namespace

void add_reduction_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? "
      "dtype=None) -> Tensor",
      sum<false>);
  kernels.add(
      "aten::mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
      "Tensor",
      sum<true>, {.dtypes = floating_dtypes});
  kernels.add(
      "aten::prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
      "Tensor",
      prod);
  kernels.add("aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor",
              extreme<false>);
  kernels.add("aten::amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor",
              extreme<true>);
  kernels.add("aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
              position<false>);
  kernels.add("aten::argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
              position<true>);
}

}  // namespace keyrail::gpu
