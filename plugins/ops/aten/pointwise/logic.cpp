// Bitwise and logical operators.
#include "declarations.hpp"

namespace keyrail::aten {
namespace {

Tensor truth(const Tensor& x) { return x.to(DType::boolean); }

Tensor logical_not(const Tensor& x) { return ~truth(x); }
Tensor logical_and(const Tensor& x, const Tensor& y) { return truth(x) & truth(y); }
Tensor logical_or(const Tensor& x, const Tensor& y) { return truth(x) | truth(y); }
Tensor logical_xor(const Tensor& x, const Tensor& y) { return truth(x) ^ truth(y); }

}  // namespace

void declare_logic(Declarations& ops) {
  ops.primitive("bitwise_not(Tensor self) -> Tensor")
      .pointwise(on_bits)
      .with_inplace()
      .with_out("out");
  ops.composite("logical_not(Tensor self) -> Tensor", logical_not)
      .pointwise(predicate)
      .with_inplace()
      .with_out("out");

  ops.primitive("bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_bits)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_and.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("bitwise_and.Scalar_Tensor(Scalar self, Tensor other) -> Tensor", "bitwise_and.Tensor")
      .with_out("Scalar_Tensor_out");
  ops.alias("__and__.Tensor(Tensor self, Tensor other) -> Tensor", "bitwise_and.Tensor")
      .with_inplace("__iand__.Tensor");
  ops.alias("__and__.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_and.Tensor")
      .with_inplace("__iand__.Scalar");
  ops.composite("logical_and(Tensor self, Tensor other) -> Tensor", logical_and)
      .pointwise(predicate)
      .with_inplace()
      .with_out("out");

  ops.primitive("bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_bits)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_or.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("bitwise_or.Scalar_Tensor(Scalar self, Tensor other) -> Tensor", "bitwise_or.Tensor")
      .with_out("Scalar_Tensor_out");
  ops.alias("__or__.Tensor(Tensor self, Tensor other) -> Tensor", "bitwise_or.Tensor")
      .with_inplace("__ior__.Tensor");
  ops.alias("__or__.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_or.Tensor")
      .with_inplace("__ior__.Scalar");
  ops.composite("logical_or(Tensor self, Tensor other) -> Tensor", logical_or)
      .pointwise(predicate)
      .with_inplace()
      .with_out("out");

  ops.primitive("bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor")
      .pointwise(on_bits)
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_xor.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("bitwise_xor.Scalar_Tensor(Scalar self, Tensor other) -> Tensor", "bitwise_xor.Tensor")
      .with_out("Scalar_Tensor_out");
  ops.alias("__xor__.Tensor(Tensor self, Tensor other) -> Tensor", "bitwise_xor.Tensor")
      .with_inplace("__ixor__.Tensor");
  ops.alias("__xor__.Scalar(Tensor self, Scalar other) -> Tensor", "bitwise_xor.Tensor")
      .with_inplace("__ixor__.Scalar");
  ops.composite("logical_xor(Tensor self, Tensor other) -> Tensor", logical_xor)
      .pointwise(predicate)
      .with_inplace()
      .with_out("out");
}

}  // namespace keyrail::aten
