#include "engines/reduce.hpp"

#include <keyrail/loop.hpp>

#include <cmath>

#include "copy.hpp"
#include "engines/tile.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// Results are computed in strips: neighbours that share their passes over the input.
constexpr int64_t strip_bytes = 4096;
// The most results in a strip whose input goes through a stage.
constexpr int64_t staged_width = 128;
// The most rows that are folded one after another, rather than pairwise.
constexpr int64_t leaf_rows = 64;
// The same for a line that is read in place. Reducers keep one of this length accurate.
constexpr int64_t leaf_line = 32 * block_length;
// Rows up to this wide that follow each other without gaps are folded in groups, as one long row.
constexpr int64_t narrow_row = 16;
constexpr int64_t rows_in_group = 32;
// A long fold is always cut into this many parts, for threads to share.
constexpr int64_t shared_parts = 16;

bool reads_whole_lines(const ReductionLoops& loops, DType dtype) {
  return !is_half(dtype) && loops.reduced.strides(0)[0] == 1;
}

// Folds the reduced dimensions for one strip of results.
class Folder {
 public:
  Folder(const ReductionLoops& loops, const Reduction& reduction, DType dtype, int64_t width)
      : reduced_(loops.reduced),
        reduction_(reduction),
        steps_{loops.reduced.strides(0)[0], loops.kept.strides(0)[0]},
        element_size_(static_cast<int64_t>(size_of(dtype))),
        partial_bytes_(width * static_cast<int64_t>(size_of(computed_dtype(dtype)))),
        width_(width),
        reads_in_place_(!is_half(dtype) && steps_.column == 1),
        is_grouped_(reads_in_place_ && steps_.row == width && width <= narrow_row),
        dtype_(dtype) {
    stage_.bind(dtype, steps_);
    if (width == 1) {
      leaf_length_ = reads_whole_lines(loops, dtype) ? leaf_line : block_length;
    } else if (is_grouped_) {
      leaf_length_ = leaf_rows * rows_in_group;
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
      fold(out, in, outermost, count);
    } else {
      fold_in_parts(call, loops, out, in, outermost);
    }
  }

 private:
  [[gnu::noinline]] void fold_in_parts(const Call& call, const ReductionLoops& loops,
                                       std::byte* out, const std::byte* in,
                                       size_t outermost) const {
    const int64_t count = reduced_.size(outermost);
    const int64_t parts = std::min(count, shared_parts);
    alignas(64) std::byte partials[shared_parts * strip_bytes];
    parallel_for(call, parts, 1, [&](int64_t begin, int64_t end) {
      Folder folder(loops, reduction_, dtype_, width_);
      const auto start_of = [&](int64_t i) {
        return i * (count / parts) + std::min(i, count % parts);
      };
      for (int64_t i = begin; i < end; ++i) {
        folder.fold(partials + i * partial_bytes_, skip(in, outermost, start_of(i)), outermost,
                    start_of(i + 1) - start_of(i));
      }
    });
    reduction_.reducer.columns(out, partials, {parts, width_}, width_);
  }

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
      reduction_.reducer.columns(out, halves, {2, width_}, width_);
    }
  }

  void fold_leaf(std::byte* out, const std::byte* in, Extent extent) {
    const Reducer& first = reduction_.first;
    if (width_ == 1) {
      first.line(out, stage_.read(in, extent), extent.rows);
    } else if (is_grouped_ && extent.rows >= 2 * rows_in_group) {
      fold_in_groups(out, in, extent.rows);
    } else if (reads_in_place_) {
      first.columns(out, in, extent, steps_.row);
    } else {
      first.columns(out, stage_.read(in, extent), extent, width_);
    }
  }

  // Not inlined, which keeps its array out of every frame of the recursion.
  [[gnu::noinline]] void fold_in_groups(std::byte* out, const std::byte* in, int64_t rows) const {
    alignas(64) std::byte partials[(rows_in_group + 1) * narrow_row * sizeof(double)];
    const int64_t groups = rows / rows_in_group;
    const int64_t rest = rows % rows_in_group;
    const int64_t group_length = rows_in_group * width_;
    reduction_.first.columns(partials, in, {groups, group_length}, group_length);
    if (rest > 0) {
      reduction_.first.columns(partials + rows_in_group * partial_bytes_, skip(in, 0, rows - rest),
                               {rest, width_}, width_);
    }
    reduction_.reducer.columns(out, partials, {rows_in_group + (rest > 0 ? 1 : 0), width_}, width_);
  }

  Stage stage_;
  const Loop& reduced_;
  const Reduction& reduction_;
  Steps steps_;
  int64_t element_size_;
  int64_t partial_bytes_;
  int64_t width_;
  int64_t leaf_length_;
  bool reads_in_place_;
  bool is_grouped_;
  DType dtype_;
};

// Vectors run along whichever is closer in memory, the results or what each folds, unless that is
// too short to fill one.
int64_t strip_width(const ReductionLoops& loops, DType dtype) {
  constexpr int64_t shortest = 8;
  const int64_t kept_step = loops.kept.strides(0)[0];
  const int64_t reduced_step = loops.reduced.strides(0)[0];
  const int64_t kept = loops.kept.size(0);
  const int64_t reduced = loops.reduced.size(0);
  const bool is_staged = is_half(dtype) || kept_step != 1;
  const bool has_no_gaps = !is_staged && reduced_step == kept;
  const bool kept_is_closer = kept_step != 0 && kept_step < reduced_step;
  const bool along_results = kept_is_closer ? has_no_gaps || kept >= std::min(shortest, reduced)
                                            : reduced < std::min(shortest, kept);
  if (!along_results) {
    return 1;
  }
  const auto widest = strip_bytes / static_cast<int64_t>(size_of(dtype));
  return std::min(kept, is_staged ? staged_width : widest);
}

template <class T>
void finish_as(std::span<T> results, Finish finish, int64_t count) {
  if (finish == Finish::average) {
    for (T& result : results) {
      result /= static_cast<T>(count);
    }
  } else {
    for (T& result : results) {
      result = std::sqrt(result);
    }
  }
}

// `count` elements went into each of the `width` results.
void finish(void* results, size_t width, DType dtype, Finish how, int64_t count) {
  if (how == Finish::nothing) {
    return;
  }
  if (dtype == DType::float64) {
    finish_as(std::span(static_cast<double*>(results), width), how, count);
  } else {
    finish_as(std::span(static_cast<float*>(results), width), how, count);
  }
}

// The commonest case, in which each result is one call of the reducer.
void fold_lines(const Call& call, const ReductionLoops& loops, const Tensor& out,
                const Tensor& input, const Reduction& reduction) {
  const DType dtype = input.dtype();
  const auto element_size = static_cast<int64_t>(size_of(dtype));
  const int64_t length = loops.reduced.numel();
  const Loop::Offsets steps = loops.kept.strides(0);
  const bool takes_rows = reduction.first.rows != nullptr && steps[1] == 1 &&
                          loops.kept.size(0) >= 8 && length <= 2 * block_length;
  const auto fold_run = [&](const Loop::Offsets& offsets, int64_t count) {
    const std::byte* const in = input.bytes() + offsets[0] * element_size;
    std::byte* const results = out.bytes() + offsets[1] * element_size;
    if (takes_rows) {
      reduction.first.rows(results, in, {count, length}, steps[0]);
      return finish(results, count, dtype, reduction.finish, length);
    }
    for (int64_t i = 0; i < count; ++i) {
      std::byte* const result = results + i * steps[1] * element_size;
      reduction.first.line(result, in + i * steps[0] * element_size, length);
      finish(result, 1, dtype, reduction.finish, length);
    }
  };
  parallel_for(call, loops.kept.numel(), grain_for(length + 16),
               [&](int64_t begin, int64_t end) { loops.kept.for_each_run(begin, end, fold_run); });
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
  if (width == 1 && reads_whole_lines(loops, dtype) && loops.reduced.rank() == 1 &&
      loops.reduced.numel() <= leaf_line) {
    return fold_lines(call, loops, out, input, reduction);
  }

  const int64_t length = loops.kept.size(0);
  const int64_t per_run = (length + width - 1) / width;
  const int64_t strips = loops.kept.numel() / length * per_run;
  const Loop::Offsets steps = loops.kept.strides(0);

  const auto fold_strips = [&](int64_t begin, int64_t end) {
    Folder whole(loops, reduction, dtype, width);
    Folder last(loops, reduction, dtype, length - (per_run - 1) * width);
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
      finish(folded, extent.columns, dtype, reduction.finish, loops.reduced.numel());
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
