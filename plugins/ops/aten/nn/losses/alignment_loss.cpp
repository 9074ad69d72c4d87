// Connectionist temporal classification (Graves et al., 2006), by its forward recursion. The states
// of a target are its labels, with a blank before, between and after them.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "nn/losses/loss.hpp"
#include "rules/requirements.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::aten {
namespace {

void check_lengths(std::string_view name, IntList lengths, int64_t count, int64_t most) {
  const auto fits = [&](int64_t length) { return length >= 0 && length <= most; };
  if (lengths.length() != count || !std::ranges::all_of(lengths, fits)) {
    fail(ErrorKind::value, name, " must be ", count, " lengths from 0 to ", most, ", got ",
         lengths);
  }
}

// [batch, states]: the class that each state emits. `targets` is padded rows, or those joined.
Tensor classes_of_states(const Tensor& targets, IntList lengths, int64_t blank) {
  const int64_t states = 2 * std::ranges::max(lengths) + 1;
  std::vector<int64_t> sources(product({lengths.length(), states}), targets.numel());
  int64_t start = 0;
  for (int64_t row = 0; row < lengths.length(); ++row) {
    for (int64_t i = 0; i < lengths[row]; ++i) {
      sources[row * states + 2 * i + 1] = start + i;
    }
    start += targets.dim() == 1 ? lengths[row] : targets.size(1);
  }
  if (start != targets.numel()) {
    fail(ErrorKind::value, "targets must have ", start, " labels, got ", targets);
  }
  const Tensor labels_then_blank = constant_pad_nd(flatten(targets), {0, 1}, blank);
  return index(labels_then_blank, {Tensor::of<int64_t>(sources, {lengths.length(), states})});
}

Tensor from_earlier(const Tensor& x, int64_t distance, Scalar otherwise) {
  return narrow(constant_pad_nd(x, {distance, 0}, otherwise), 1, 0, x.size(1));
}

Tensor by_lists(const Tensor& log_probs, const Tensor& targets, IntList input_lengths,
                IntList target_lengths, int64_t blank, int64_t reduction, bool zero_infinity) {
  require_rank("log_probs", log_probs, 2, 3);
  require_floating("log_probs", log_probs);
  require_rank("targets", targets, 1, 2);
  check_dtype(targets.dtype(), dtype_set({DType::int32, DType::int64}));
  if (log_probs.numel() == 0 || blank < 0 || blank >= log_probs.size(-1)) {
    fail(ErrorKind::value, "log_probs must not be empty and must have the blank class ", blank,
         ", got ", log_probs);
  }
  const Tensor steps = widened(log_probs.dim() == 2 ? unsqueeze(log_probs, 1) : log_probs);
  check_lengths("input_lengths", input_lengths, steps.size(1), steps.size(0));
  check_lengths("target_lengths", target_lengths, steps.size(1), targets.size(-1));
  const auto column = [&](IntList lengths) {
    return Tensor::of<int64_t>(lengths, {steps.size(1), 1}).to(steps.device());
  };
  const Tensor durations = column(input_lengths);
  const Tensor labels = column(target_lengths);

  const Tensor classes =
      classes_of_states(targets.to(DType::int64).to(steps.device()), target_lengths, blank);
  const Tensor may_skip_blank = classes != from_earlier(classes, 2, blank);
  Tensor log_p = new_full(steps, classes.sizes(), -INFINITY);
  fill_(select(log_p, 1, 0), 0);
  const auto here_or_before = [&] { return logaddexp(log_p, from_earlier(log_p, 1, -INFINITY)); };
  for (int64_t time = 0, end = std::ranges::max(input_lengths); time < end; ++time) {
    const Tensor skipping = where(may_skip_blank, from_earlier(log_p, 2, -INFINITY), -INFINITY);
    const Tensor emitted = gather(select(steps, 0, time), 1, classes);
    log_p = where(durations > time, logaddexp(here_or_before(), skipping) + emitted, log_p);
  }

  Tensor losses = -gather(here_or_before(), 1, labels * 2);
  if (zero_infinity) {
    losses = where(losses == INFINITY, 0, losses);
  }
  if (reduction_of(reduction) == Reduction::mean) {
    losses = losses / maximum(labels, 1);
  }
  return reduced(log_probs.dim() == 2 ? squeeze(losses) : squeeze(losses, 1), reduction,
                 log_probs.dtype());
}

// Through `item`, so that whoever records these calls can tell that they depend on elements.
std::vector<int64_t> read_lengths(const Tensor& lengths) {
  const std::vector<Tensor> each = unbind(flatten(lengths.to(Device())));
  std::vector<int64_t> numbers(each.size());
  std::ranges::transform(each, numbers.begin(),
                         [](const Tensor& length) { return length.item().to<int64_t>(); });
  return numbers;
}

Tensor by_tensors(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                  const Tensor& target_lengths, int64_t blank, int64_t reduction,
                  bool zero_infinity) {
  check_dtype(input_lengths.dtype(), integer_dtypes);
  check_dtype(target_lengths.dtype(), integer_dtypes);
  if (!input_lengths.device().has_data() || !target_lengths.device().has_data()) {
    require_rank("log_probs", log_probs, 2, 3);
    const Tensor losses = new_empty(log_probs, log_probs.sizes().subspan(1, log_probs.dim() - 2));
    return reduced(losses, reduction, log_probs.dtype());
  }
  return by_lists(log_probs, targets, read_lengths(input_lengths), read_lengths(target_lengths),
                  blank, reduction, zero_infinity);
}

}  // namespace

void declare_alignment_loss(Declarations& ops) {
  ops.composite(
      "ctc_loss.IntList(Tensor log_probs, Tensor targets, int[] input_lengths, int[] "
      "target_lengths, int blank=0, int reduction=1, bool zero_infinity=False) -> Tensor",
      by_lists);
  ops.composite(
      "ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor "
      "target_lengths, int blank=0, int reduction=1, bool zero_infinity=False) -> Tensor",
      by_tensors);
}

}  // namespace keyrail::aten
