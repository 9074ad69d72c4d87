// New random tensors.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "random/sampler.hpp"
#include "rules/geometry.hpp"

namespace keyrail::aten {
namespace {

using Draw = Tensor (*)(const Call& call, const Sampler& sampler, DType dtype);

Tensor unit_uniform(const Call& /*call*/, const Sampler& sampler, DType dtype) {
  return sampler.uniform(0, 1, dtype);
}

Tensor unit_normal(const Call& /*call*/, const Sampler& sampler, DType dtype) {
  return sampler.normal(0, 1, dtype);
}

Tensor any_normal(const Call& call, const Sampler& sampler, DType dtype) {
  return sampler.normal(call.arg<double>(0), call.arg<double>(1), dtype);
}

Tensor integers(const Sampler& sampler, int64_t low, int64_t high, DType dtype) {
  if (low >= high) {
    fail(ErrorKind::value, "expected low < high, got low=", low, " and high=", high);
  }
  return sampler.integers(low, high - 1, dtype);
}

template <size_t high_at>
Tensor below(const Call& call, const Sampler& sampler, DType dtype) {
  return integers(sampler, 0, call.arg<int64_t>(high_at), dtype);
}

template <size_t low_at>
Tensor between(const Call& call, const Sampler& sampler, DType dtype) {
  return integers(sampler, call.arg<int64_t>(low_at), call.arg<int64_t>(low_at + 1), dtype);
}

template <size_t sizes_at, Draw draw, DType usual_dtype = default_dtype>
Tensor sized(Call& call) {
  const Options options = options_at(call, first_option(call.op()), usual_dtype);
  return draw(call, Sampler(call, call.arg<IntList>(sizes_at), options.device), options.dtype);
}

template <Draw draw>
Tensor like_self(Call& call) {
  const Tensor& self = call.arg<Tensor>(0);
  const Options options = options_like_self(call, first_option(call.op()));
  const Dims strides = strides_like(self, format_of(call, MemoryFormat::preserve));
  Tensor drawn = draw(call, Sampler(call, self.sizes(), options.device), options.dtype);
  return has_strides(drawn, strides)
             ? drawn
             : copy_(new_empty_strided(drawn, self.sizes(), strides), drawn);
}

}  // namespace

void declare_random_factories(Declarations& ops) {
  ops.composite(
         "rand(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
         "bool? pin_memory=None) -> Tensor",
         sized<0, unit_uniform>)
      .random()
      .with_out("out");
  ops.composite(
         "rand.generator(SymInt[] size, *, Generator? generator, ScalarType? dtype=None, Layout? "
         "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         sized<0, unit_uniform>)
      .random()
      .with_out("generator_out")
      .without_function();
  ops.composite(
         "rand_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
         like_self<unit_uniform>)
      .random();
  ops.composite(
         "rand_like.generator(Tensor self, *, Generator? generator, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? "
         "memory_format=None) -> Tensor",
         like_self<unit_uniform>)
      .random()
      .without_function();

  ops.composite(
         "randn(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None) -> Tensor",
         sized<0, unit_normal>)
      .random()
      .with_out("out");
  ops.composite(
         "randn.generator(SymInt[] size, *, Generator? generator, ScalarType? dtype=None, Layout? "
         "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         sized<0, unit_normal>)
      .random()
      .with_out("generator_out")
      .without_function();
  ops.composite(
         "randn_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
         like_self<unit_normal>)
      .random();
  ops.composite(
         "randn_like.generator(Tensor self, *, Generator? generator, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? "
         "memory_format=None) -> Tensor",
         like_self<unit_normal>)
      .random()
      .without_function();

  ops.composite(
         "normal.float_float(float mean, float std, SymInt[] size, *, Generator? generator=None, "
         "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) "
         "-> Tensor",
         sized<2, any_normal>)
      .random()
      .with_out("float_float_out");

  ops.composite(
         "randint(SymInt high, SymInt[] size, *, ScalarType? dtype=4, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None) -> Tensor",
         sized<1, below<0>, DType::int64>)
      .random()
      .with_out("out");
  ops.composite(
         "randint.generator(SymInt high, SymInt[] size, *, Generator? generator, ScalarType? "
         "dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         sized<1, below<0>, DType::int64>)
      .random()
      .with_out("generator_out")
      .without_function();
  ops.composite(
         "randint.low(SymInt low, SymInt high, SymInt[] size, *, ScalarType? dtype=4, Layout? "
         "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         sized<2, between<0>, DType::int64>)
      .random()
      .with_out("low_out");
  ops.composite(
         "randint.low_generator(SymInt low, SymInt high, SymInt[] size, *, Generator? generator, "
         "ScalarType? dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> "
         "Tensor",
         sized<2, between<0>, DType::int64>)
      .random()
      .with_out("low_generator_out")
      .without_function();
  ops.composite(
         "randint_like(Tensor self, SymInt high, *, ScalarType? dtype=None, Layout? layout=None, "
         "Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
         like_self<below<1>>)
      .random();
  ops.composite(
         "randint_like.generator(Tensor self, SymInt high, *, Generator? generator, ScalarType? "
         "dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, "
         "MemoryFormat? memory_format=None) -> Tensor",
         like_self<below<1>>)
      .random()
      .without_function();
  ops.composite(
         "randint_like.low_dtype(Tensor self, SymInt low, SymInt high, *, ScalarType? dtype=None, "
         "Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? "
         "memory_format=None) -> Tensor",
         like_self<between<1>>)
      .random();
  ops.composite(
         "randint_like.low_generator_dtype(Tensor self, SymInt low, SymInt high, *, Generator? "
         "generator, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
         "pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
         like_self<between<1>>)
      .random()
      .without_function();
}

}  // namespace keyrail::aten
