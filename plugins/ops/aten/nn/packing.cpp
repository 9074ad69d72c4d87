#include "nn/packing.hpp"

#include "declarations.hpp"
#include "rules/requirements.hpp"

#include <algorithm>
#include <numeric>

namespace keyrail::aten {
namespace {

std::vector<int64_t> read_descending(std::string_view name, const Tensor& tensor, int64_t most) {
  require_rank(name, tensor, 1);
  check_dtype(tensor.dtype(), dtype_set({DType::int64}));
  std::vector<int64_t> values = tensor.to_vector<int64_t>();
  if (values.empty() || values.front() > most || values.back() < 1 ||
      !std::ranges::is_sorted(values, std::greater())) {
    fail(ErrorKind::value, name, " must descend from at most ", most, " to at least 1, got ",
         IntList(values));
  }
  return values;
}

// Item i counts the values above i. That turns lengths into batch sizes, and back.
std::vector<int64_t> conjugate(IntList descending) {
  std::vector<int64_t> counts(descending[0]);
  for (const int64_t value : descending) {
    std::for_each_n(counts.begin(), value, [](int64_t& count) { ++count; });
  }
  return counts;
}

// The step and the sequence of each packed row.
std::vector<Tensor> places_of(IntList batch_sizes) {
  std::vector<int64_t> steps;
  std::vector<int64_t> sequences;
  for (int64_t step = 0; step < batch_sizes.length(); ++step) {
    for (int64_t sequence = 0; sequence < batch_sizes[step]; ++sequence) {
      steps.push_back(step);
      sequences.push_back(sequence);
    }
  }
  return {Tensor::of<int64_t>(steps), Tensor::of<int64_t>(sequences)};
}

std::tuple<Tensor, Tensor> pack(const Tensor& input, const Tensor& lengths, bool batch_first) {
  require_rank("input", input, 2, KR_MAX_DIMS);
  const Tensor padded = batch_first ? transpose(input, 0, 1) : input;
  require_sizes("lengths", lengths, {padded.size(1)});
  const std::vector<int64_t> sizes = conjugate(read_descending("lengths", lengths, padded.size(0)));
  return {index(padded, places_of(sizes)), Tensor::of<int64_t>(sizes)};
}

std::tuple<Tensor, Tensor> unpack(const Tensor& data, const Tensor& batch_sizes, bool batch_first,
                                  Scalar padding_value, int64_t total_length) {
  const std::vector<int64_t> sizes = read_batch_sizes(batch_sizes, data);
  if (total_length > 0 && total_length < batch_sizes.numel()) {
    fail(ErrorKind::value, "total_length must be at least the longest length, ", sizes.size(),
         ", got ", total_length);
  }
  Dims padded_sizes = data.sizes();
  padded_sizes[0] = sizes[0];
  padded_sizes.insert(0, std::max(total_length, batch_sizes.numel()));
  const Tensor padded =
      index_put_(new_full(data, padded_sizes, padding_value), places_of(sizes), data);
  return {batch_first ? transpose(padded, 0, 1) : padded, Tensor::of<int64_t>(conjugate(sizes))};
}

}  // namespace

std::vector<int64_t> read_batch_sizes(const Tensor& batch_sizes, const Tensor& data) {
  require_rank("data", data, 1, KR_MAX_DIMS);
  std::vector<int64_t> sizes = read_descending("batch_sizes", batch_sizes, data.size(0));
  // NOLINTNEXTLINE(bugprone-fold-init-type): none is negative, and an unsigned sum may wrap
  if (std::accumulate(sizes.begin(), sizes.end(), uint64_t{0}) != uint64_t(data.size(0))) {
    fail(ErrorKind::value, "batch_sizes must add up to the first size of ", data, ", got ",
         IntList(sizes));
  }
  return sizes;
}

void declare_packing(Declarations& ops) {
  ops.composite(
         "_pack_padded_sequence(Tensor input, Tensor lengths, bool batch_first) -> (Tensor, "
         "Tensor)",
         pack)
      .data_dependent();
  ops.composite(
         "_pad_packed_sequence(Tensor data, Tensor batch_sizes, bool batch_first, Scalar "
         "padding_value, int total_length) -> (Tensor, Tensor)",
         unpack)
      .data_dependent();
}

}  // namespace keyrail::aten
