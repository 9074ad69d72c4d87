// Random orders, and draws among weighted categories.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "random/sampler.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

Tensor permutation(Call& call) {
  const auto count = call.arg<int64_t>(0);
  const Options options = options_at(call, first_option(call.op()), DType::int64);
  check_dtype(options.dtype, numeric_dtypes);
  if (count < 0) {
    fail(ErrorKind::value, "n cannot be negative, got ", count);
  }
  const uint64_t most = (uint64_t{1} << digits_of(options.dtype)) + is_floating(options.dtype);
  if (static_cast<uint64_t>(count) > most) {
    fail(ErrorKind::value, options.dtype, " cannot hold every integer below n=", count);
  }
  const Dims sizes = {count};
  return argsort(Sampler(call, sizes, options.device).bits()).to(options.dtype);
}

Tensor multinomial(Call& call, const Tensor& given, int64_t samples, bool replacement,
                   const kr_value& /*generator*/) {
  require_rank("the weights", given, 1, 2);
  require_floating("the weights", given);
  if (samples <= 0 || given.size(-1) == 0 || (!replacement && samples > given.size(-1))) {
    fail(ErrorKind::value, "cannot draw ", samples, " samples from the weights ", given,
         replacement ? "" : " without replacement");
  }
  const Tensor largest = amax(given, -1, true);
  _assert_async(all(isfinite(largest) & (largest > 0) & (amin(given, -1, true) >= 0)),
                "the weights must be finite and not negative, with a positive one in each row");
  // Scaled so that neither a sum nor a quotient overflows.
  const Tensor weights = given.to(DType::float64) / largest;
  if (!replacement) {
    // The categories race, each with a waiting time whose rate is its weight.
    const Tensor times = -log(Sampler(call, weights).open_unit(DType::float64));
    return std::get<1>(topk(weights / times, samples));
  }
  Dims sizes = weights.sizes();
  sizes.back() = samples;
  const Tensor totals = cumsum(weights, -1);
  return searchsorted(totals / slice(totals, -1, -1),
                      Sampler(call, sizes, given.device()).uniform(0, 1, DType::float64), false,
                      /*right=*/true);
}

}  // namespace

void declare_choices(Declarations& ops) {
  ops.composite(
         "randperm(SymInt n, *, ScalarType? dtype=4, Layout? layout=None, Device? device=None, "
         "bool? pin_memory=None) -> Tensor",
         permutation)
      .random()
      .with_out("out");
  ops.composite(
         "randperm.generator(SymInt n, *, Generator? generator, ScalarType? dtype=4, Layout? "
         "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         permutation)
      .random()
      .with_out("generator_out")
      .without_function();
  ops.composite(
         "multinomial(Tensor self, SymInt num_samples, bool replacement=False, *, Generator? "
         "generator=None) -> Tensor",
         multinomial)
      .random()
      .with_out("out");
}

}  // namespace keyrail::aten
