#include "engines/reduce.hpp"

#include <keyrail/loop.hpp>

#include "copy.hpp"
#include "engines/tile.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// Results are computed in strips: neighbours that share their passes over the input.
constexpr int64_t strip_bytes = 1024;
// The most rows that are folded one after another, rather than pairwise.
constexpr int64_t leaf_rows = 32;
// A long fold is always cut into this many parts, for threads to share.
constexpr int64_t shared_parts = 16;

// Folds the reduced dimensions for one strip of results.
class Folder {
 public:
  Folder(const ReductionLoops& loops, const Reducer& reducer, DType dtype, int64_t width)
      : reduced_(loops.reduced),
        reducer_(reducer),
        steps_{loops.reduced.strides(0)[0], loops.kept.strides(0)[0]},
        element_size_(static_cast<int64_t>(size_of(dtype))),
        partial_bytes_(width * static_cast<int64_t>(size_of(computed_dtype(dtype)))),
        width_(width),
        reads_in_place_(!is_half(dtype) && steps_.column == 1),
        dtype_(dtype) {
    stage_.bind(dtype, steps_);
    if (width == 1) {
      leaf_length_ = block_length;
    } else {
      leaf_length_ = reads_in_place_ ? leaf_rows : std::min(leaf_rows, block_length / width);
    }
  }

  /// Writes the strip's results in the computed dtype.
  void fold_all(const Call& call, const ReductionLoops& loops, std::byte* out,
                const std::byte* in) {
    const size_t outermost = std::max<size_t>(reduced_.rank(), 1) - 1;
    const int64_t count = reduced_.size(outermost);
    if (reduced_.numel() * width_ < 2 * work_per_thread) {
      return fold(out, in, outermost, count);
    }

    const int64_t parts = std::min(count, shared_parts);
    alignas(64) std::byte partials[shared_parts * strip_bytes];
    parallel_for(call, parts, 1, [&](int64_t begin, int64_t end) {
      Folder folder(loops, reducer_, dtype_, width_);
      const auto start_of = [&](int64_t i) {
        return i * (count / parts) + std::min(i, count % parts);
      };
      for (int64_t i = begin; i < end; ++i) {
        folder.fold(partials + i * partial_bytes_, skip(in, outermost, start_of(i)), outermost,
                    start_of(i + 1) - start_of(i));
      }
    });
    reducer_.columns(out, partials, {parts, width_}, width_);
  }

 private:
  const std::byte* skip(const std::byte* in, size_t dim, int64_t steps) const {
    return in + steps * reduced_.strides(dim)[0] * element_size_;
  }

  // Folds `count` steps along `dim`, and all of the dimensions within it.
  void fold(std::byte* out, const std::byte* in, size_t dim, int64_t count) {
    if (dim == 0 && count <= leaf_length_) {
      fold_leaf(out, in, {count, width_});
    } else if (count == 1) {
      fold(out, in, dim - 1, reduced_.size(dim - 1));
    } else {
      alignas(64) std::byte halves[2 * strip_bytes];
      const int64_t first = count / 2;
      fold(halves, in, dim, first);
      fold(halves + partial_bytes_, skip(in, dim, first), dim, count - first);
      reducer_.columns(out, halves, {2, width_}, width_);
    }
  }

  void fold_leaf(std::byte* out, const std::byte* in, Extent extent) {
    if (width_ == 1) {
      reducer_.line(out, stage_.read(in, extent), extent.rows);
    } else if (reads_in_place_) {
      reducer_.columns(out, in, extent, steps_.row);
    } else {
      reducer_.columns(out, stage_.read(in, extent), extent, width_);
    }
  }

  Stage stage_;
  const Loop& reduced_;
  const Reducer& reducer_;
  Steps steps_;
  int64_t element_size_;
  int64_t partial_bytes_;
  int64_t width_;
  int64_t leaf_length_;
  bool reads_in_place_;
  DType dtype_;
};

// Vectors run along whichever is closer in memory, the results or what each folds, unless that is
// too short to fill one.
int64_t strip_width(const ReductionLoops& loops, DType dtype) {
  constexpr int64_t shortest = 8;
  const int64_t kept_step = loops.kept.strides(0)[0];
  const bool kept_is_closer = kept_step < loops.reduced.strides(0)[0];
  const int64_t kept = loops.kept.size(0);
  const int64_t reduced = loops.reduced.size(0);
  const bool along_results =
      kept_is_closer ? kept >= std::min(shortest, reduced) : reduced < std::min(shortest, kept);
  if (!along_results) {
    return 1;
  }
  const bool is_staged = is_half(dtype) || kept_step != 1;
  const auto widest = strip_bytes / static_cast<int64_t>(std::max(size_of(dtype), sizeof(float)));
  return std::min(kept, is_staged ? widest / 2 : widest);
}

template <class T>
void divide(void* results, int64_t width, int64_t count) {
  for (T& result : std::span(static_cast<T*>(results), width)) {
    result /= static_cast<T>(count);
  }
}

}  // namespace

void reduce(const Call& call, const Tensor& out, const Tensor& input, IntList dims,
            const Reduction& reduction) {
  if (input.numel() == 0) {
    return fill(call, out, reduction.identity);
  }
  const ReductionLoops loops = reduction_loops(out, input, dims);
  const DType dtype = input.dtype();
  const auto element_size = static_cast<int64_t>(size_of(dtype));
  const int64_t width = strip_width(loops, dtype);
  const int64_t length = loops.kept.size(0);
  const int64_t per_run = (length + width - 1) / width;
  const int64_t strips = loops.kept.numel() / length * per_run;
  const Loop::Offsets steps = loops.kept.strides(0);

  const auto fold_strips = [&](int64_t begin, int64_t end) {
    Folder whole(loops, reduction.reducer, dtype, width);
    Folder last(loops, reduction.reducer, dtype, length - (per_run - 1) * width);
    Stage results;
    results.bind(dtype, {0, steps[1]});
    Loop::Cursor run(loops.kept, 1, begin / per_run);
    int64_t first = begin % per_run * width;
    for (int64_t strip = begin; strip < end; ++strip) {
      const Extent extent{1, std::min(width, length - first)};
      const std::byte* in = input.bytes() + (run.offsets()[0] + first * steps[0]) * element_size;
      std::byte* const to = out.bytes() + (run.offsets()[1] + first * steps[1]) * element_size;
      auto* const folded = static_cast<std::byte*>(results.destination(to, extent));
      (extent.columns == width ? whole : last).fold_all(call, loops, folded, in);
      if (reduction.averages) {
        (dtype == DType::float64 ? divide<double> : divide<float>)(folded, extent.columns,
                                                                   loops.reduced.numel());
      }
      results.write(to, extent);
      if ((first += width) >= length) {
        first = 0;
        run.advance();
      }
    }
  };
  // Each strip costs some bookkeeping besides its elements.
  parallel_for(call, strips, grain_for(width * loops.reduced.numel() + 64), fold_strips);
}

}  // namespace keyrail::cpu
