// Pointwise operators of two operands, and `where`.
#include "engines/map.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

using Family = Variants<MapArgs> (*)(kr_dtype dtype);

DType common_dtype(const Operand& a, const Operand& b) {
  return (a.is_tensor() ? a : b).tensor().dtype();
}

void apply(Queue& queue, const Tensor& out, const Operand& a, const Operand& b, Family family,
           Function function, Scalar parameter = 0) {
  const DType dtype = common_dtype(a, b);
  Map(out)
      .operand(a, dtype)
      .operand(b, dtype)
      .function(function, constant_of(parameter, dtype))
      .run(queue, family(static_cast<kr_dtype>(dtype)));
}

template <Function function, Family family = arithmetic_kernels>
void plain(Queue& queue, const Tensor& out, Operand a, Operand b) {
  apply(queue, out, a, b, family, function);
}

// For functions that jump, where a number must be exactly what a tensor of the dtype would hold.
template <Function function, Family family = comparison_kernels>
void stepwise(Queue& queue, const Tensor& out, Operand a, Operand b) {
  const DType dtype = common_dtype(a, b);
  apply(queue, out, rounded(a, dtype), rounded(b, dtype), family, function);
}

void add(Queue& queue, const Tensor& out, Operand a, Operand b, Scalar alpha) {
  apply(queue, out, a, b, arithmetic_kernels, Function::add, alpha);
}

void sub(Queue& queue, const Tensor& out, Operand a, Operand b, Scalar alpha) {
  add(queue, out, a, b,
      is_floating(out.dtype()) ? Scalar(-alpha.to<double>()) : Scalar(-alpha.to<uint64_t>()));
}

void div_with_mode(Queue& queue, const Tensor& out, Operand a, Operand b,
                   std::optional<std::string_view> mode) {
  if (!mode) {
    return plain<Function::div>(queue, out, a, b);
  }
  apply(queue, out, a, b, costly_kernels,
        mode == "trunc" ? Function::div_trunc : Function::div_floor);
}

void where(Queue& queue, const Tensor& out, Operand condition, Operand a, Operand b) {
  const Array bits = as_bits(array_of(out));
  Map map(bits, out.sizes(), out.strides());
  map.operand(condition, DType::boolean);
  for (const Operand& choice : {a, b}) {
    if (choice.is_tensor()) {
      const Tensor& tensor = choice.tensor();
      map.elements(as_bits(array_of(tensor)), tensor.sizes(), tensor.strides());
    } else {
      map.number(bits_of(choice.number(), out.dtype()));
    }
  }
  map.run(queue, where_kernels(bits.dtype));
}

}  // namespace

void add_binary_kernels(const Kernels& kernels) {
  const KernelOptions floats{.dtypes = floating_dtypes};
  const KernelOptions numbers{.dtypes = floating_dtypes | integer_dtypes};
  const KernelOptions bits{.dtypes = KR_REAL_DTYPES & ~floating_dtypes};

  kernels.add("aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor", add);
  kernels.add("aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor", sub);
  kernels.add("aten::mul.Tensor(Tensor self, Tensor other) -> Tensor", plain<Function::mul>);
  kernels.add("aten::div.Tensor(Tensor self, Tensor other) -> Tensor", plain<Function::div>,
              floats);
  kernels.add("aten::maximum(Tensor self, Tensor other) -> Tensor", plain<Function::maximum>);
  kernels.add("aten::minimum(Tensor self, Tensor other) -> Tensor", plain<Function::minimum>);
  kernels.add("aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor",
              plain<Function::bitwise_and>, bits);
  kernels.add("aten::bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor",
              plain<Function::bitwise_or>, bits);
  kernels.add("aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor",
              plain<Function::bitwise_xor>, bits);

  kernels.add("aten::div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor",
              div_with_mode, numbers);
  kernels.add("aten::remainder.Tensor(Tensor self, Tensor other) -> Tensor",
              stepwise<Function::remainder, costly_kernels>, numbers);
  kernels.add("aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor",
              stepwise<Function::fmod, costly_kernels>, numbers);
  kernels.add("aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor",
              plain<Function::pow, costly_kernels>, numbers);
  kernels.add("aten::atan2(Tensor self, Tensor other) -> Tensor",
              plain<Function::atan2, costly_kernels>, floats);

  kernels.add("aten::eq.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<Function::eq>);
  kernels.add("aten::ne.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<Function::ne>);
  kernels.add("aten::lt.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<Function::lt>);
  kernels.add("aten::le.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<Function::le>);
  kernels.add("aten::gt.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<Function::gt>);
  kernels.add("aten::ge.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<Function::ge>);
  kernels.add("aten::where.self(Tensor condition, Tensor self, Tensor other) -> Tensor", where);
}

}  // namespace keyrail::gpu
