// Finding elements in sorted sequences and in sets.
#include "declarations.hpp"
#include "rules/conforming.hpp"
#include "rules/requirements.hpp"

#include <bit>

namespace keyrail::aten {
namespace {

// How many elements of each sorted line come before each value of the same line. Every value is
// bisected at once, one bit of the answer in each pass.
Tensor count_before(const Tensor& lines, const Tensor& values, bool counts_equals) {
  const int64_t length = lines.size(-1);
  Tensor count = zeros(values.sizes(), DType::int64, lines.device());
  for (uint64_t step = std::bit_floor(static_cast<uint64_t>(length)); step > 0; step /= 2) {
    const Tensor tried = minimum(count + step, length);
    const Tensor last = gather(lines, -1, tried - 1);
    count = where(counts_equals ? last <= values : last < values, tried, count);
  }
  return is_floating(values.dtype()) ? where(isnan(values), length, count) : count;
}

bool is_right_side(bool right, std::optional<std::string_view> side) {
  if (side && side != "left" && side != "right") {
    fail(ErrorKind::value, R"(expected the side "left" or "right", got ")", printable(*side), '"');
  }
  if (right && side == "left") {
    fail(ErrorKind::value, R"(right is True, but the side is "left")");
  }
  return right || side == "right";
}

Tensor insertion_points(const Tensor& sequence, Operand wanted, bool out_int32, bool right,
                        std::optional<std::string_view> side, const Tensor& sorter) {
  require_rank("sorted_sequence", sequence, 1, KR_MAX_DIMS);
  require_sizes("sorter", sorter, sequence.sizes());
  const DType dtype = common_dtype(sequence, wanted);
  const Tensor values = as_tensor(wanted, dtype, sequence.device());
  const size_t batch = sequence.dim() - 1;
  if (batch > 0 && (values.dim() != sequence.dim() ||
                    IntList(values.sizes().first(batch)) != sequence.sizes().first(batch))) {
    fail(ErrorKind::value, "the sequences ", sequence, " and the values ", values,
         " must have the same sizes but for the last");
  }
  if (out_int32 && sequence.size(-1) > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::value, "int32 cannot hold the positions in ", sequence);
  }
  const Tensor lines = (sorter ? gather(sequence, -1, sorter) : sequence).to(dtype);
  const Tensor points =
      count_before(lines, batch > 0 ? values : flatten(values), is_right_side(right, side));
  return reshape(points, values.sizes()).to(out_int32 ? DType::int32 : DType::int64);
}

Tensor buckets(Operand values, const Tensor& boundaries, bool out_int32, bool right) {
  require_rank("boundaries", boundaries, 1);
  return insertion_points(boundaries, values, out_int32, right, std::nullopt, Tensor());
}

Tensor is_member(Call& call, Operand elements, Operand members, bool /*assume_unique*/,
                 bool invert) {
  const DType dtype = common_dtype(elements, members);
  check_dtype(dtype, numeric_dtypes);
  const Tensor x = as_tensor(elements, dtype, call.device());
  const Tensor set = msort(flatten(as_tensor(members, dtype, call.device())));
  if (set.numel() == 0) {
    return full_like(x, invert, DType::boolean);
  }
  const Tensor nearest = take(set, minimum(searchsorted(set, x), set.numel() - 1));
  return invert ? nearest != x : nearest == x;
}

}  // namespace

void declare_searching(Declarations& ops) {
  ops.composite(
         "searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool out_int32=False, bool "
         "right=False, str? side=None, Tensor? sorter=None) -> Tensor",
         insertion_points)
      .with_out("Tensor_out");
  ops.composite(
         "searchsorted.Scalar(Tensor sorted_sequence, Scalar self, *, bool out_int32=False, bool "
         "right=False, str? side=None, Tensor? sorter=None) -> Tensor",
         insertion_points)
      .with_out("Scalar_out");
  ops.composite(
         "bucketize.Tensor(Tensor self, Tensor boundaries, *, bool out_int32=False, bool "
         "right=False) -> Tensor",
         buckets)
      .with_out("Tensor_out");
  ops.composite(
         "bucketize.Scalar(Scalar self, Tensor boundaries, *, bool out_int32=False, bool "
         "right=False) -> Tensor",
         buckets)
      .with_out("Scalar_out");

  ops.composite(
         "isin.Tensor_Tensor(Tensor elements, Tensor test_elements, *, bool assume_unique=False, "
         "bool invert=False) -> Tensor",
         is_member)
      .with_out("Tensor_Tensor_out");
  ops.composite(
         "isin.Tensor_Scalar(Tensor elements, Scalar test_element, *, bool assume_unique=False, "
         "bool invert=False) -> Tensor",
         is_member)
      .with_out("Tensor_Scalar_out");
  ops.composite(
         "isin.Scalar_Tensor(Scalar element, Tensor test_elements, *, bool assume_unique=False, "
         "bool invert=False) -> Tensor",
         is_member)
      .with_out("Scalar_Tensor_out");
}

}  // namespace keyrail::aten
