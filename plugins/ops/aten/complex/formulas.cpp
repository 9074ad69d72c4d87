#include "complex/formulas.hpp"

#include "complex/routing.hpp"
#include "rules/promotion.hpp"

#include <keyrail/aten.hpp>
#include <keyrail/closure.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace keyrail::aten {
namespace {

struct Parts {
  /// Converts x to that complex dtype.
  Parts(const Tensor& x, DType dtype) : Parts(x.to(dtype)) {}
  explicit Parts(const Tensor& x) : re(real(x)), im(imag(x)) {}

  Tensor re;
  Tensor im;
};

// ---- Writing ----

Tensor copy_parts(const Tensor& self, const Tensor& source, bool non_blocking) {
  if (self.dtype() == DType::boolean) {
    copy_(self, source != 0, non_blocking);
  } else if (!is_complex(self.dtype())) {
    warn("converting ", source, " to ", self.dtype(), " discards the imaginary part");
    copy_(self, real(source), non_blocking);
  } else if (is_complex(source.dtype())) {
    copy_(view_as_real(self), view_as_real(source), non_blocking);
  } else {
    copy_(real(self), source, non_blocking);
    zero_(imag(self));
  }
  return self;
}

Tensor fill_parts(const Tensor& self, Scalar value) {
  fill_(real(self), value);
  zero_(imag(self));
  return self;
}

Tensor put_parts(const Tensor& self, TensorList indices, const Tensor& values, bool accumulate) {
  if (values.dtype() != self.dtype() || holds_complex(box(indices))) {
    fail(ErrorKind::type, "expected values of the dtype of ", self, " and integer indices, got ",
         values, " and ", describe(box(indices)));
  }
  index_put_(real(self), indices, real(values), accumulate);
  index_put_(imag(self), indices, imag(values), accumulate);
  return self;
}

// ---- Operators that are linear in some arguments, and so treat the two parts alike ----

DType common_dtype(const Call& call, List<size_t> operands) {
  if (call.args().back().kind == KR_KIND_DTYPE) {
    return unbox<DType>(call.args().back());
  }
  std::vector<kr_value> values;
  for (const size_t i : operands) {
    if (call.args()[i].kind != KR_KIND_TENSOR_LIST) {
      values.push_back(call.args()[i]);
      continue;
    }
    for (const Tensor& item : call.arg<TensorList>(i)) {
      values.push_back(box(item));
    }
  }
  return result_type(values);
}

Value part_of(const kr_value& operand, DType dtype, bool is_real) {
  const auto part = [&](const Tensor& x) { return (is_real ? real : imag)(x.to(dtype)); };
  if (operand.kind == KR_KIND_TENSOR) {
    return part(unbox<Tensor>(operand));
  }
  if (operand.kind != KR_KIND_TENSOR_LIST) {
    return is_real ? operand : box(0);
  }
  auto items = unbox<std::vector<Tensor>>(operand);
  for (Tensor& item : items) {
    item = part(item);
  }
  return TensorList(items);
}

Tensor call_on_each_part(const Call& call, List<size_t> operands) {
  // The other tensors are indices or conditions.
  for (size_t i = 0; i < call.args().size(); ++i) {
    const bool is_operand = std::find(operands.begin(), operands.end(), i) != operands.end();
    if (!is_operand && call.args()[i].kind != KR_KIND_DTYPE && holds_complex(call.args()[i])) {
      fail(ErrorKind::type, call.op().arguments()[i]->name, " cannot be complex, got ",
           describe(call.args()[i]));
    }
  }
  const DType dtype = common_dtype(call, operands);
  const auto call_on = [&](bool is_real) {
    std::vector<kr_value> args(call.args().begin(), call.args().end());
    std::vector<Value> owners;
    for (const size_t i : operands) {
      args[i] = owners.emplace_back(part_of(args[i], dtype, is_real)).raw();
    }
    if (args.back().kind == KR_KIND_DTYPE) {
      args.back() = box(real_dtype(dtype));
    }
    return Tensor(call.op().call_boxed(args).tensor());
  };
  return is_complex(dtype) ? complex(call_on(true), call_on(false)) : call_on(true);
}

template <size_t... operands>
Tensor linear_in(Call& call) {
  return call_on_each_part(call, {operands...});
}

// ---- Arithmetic ----

// Gives `formula` the first two arguments, in their common dtype.
template <Tensor (*formula)(const Parts&, const Parts&)>
Tensor binary(Call& call) {
  const DType dtype = result_type(call.args().first(2));
  const auto parts = [&](Operand x) {
    return Parts(x.is_tensor() ? x.tensor() : scalar_tensor(x.number(), dtype), dtype);
  };
  return formula(parts(call.arg<Operand>(0)), parts(call.arg<Operand>(1)));
}

template <Tensor (*formula)(const Parts&)>
Tensor unary(const Tensor& x) {
  return formula(Parts(x));
}

Tensor times(const Parts& a, const Parts& b) {
  return complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// The divisor is scaled first, so that its square neither overflows nor vanishes.
Tensor over(const Parts& a, const Parts& b) {
  const Tensor scale = maximum(abs(b.re), abs(b.im));
  const Tensor is_zero = scale == 0;
  const Tensor re = where(is_zero, 1, b.re / scale);
  const Tensor im = where(is_zero, 0, b.im / scale);
  const Tensor norm = re * re + im * im;
  return complex((a.re * re + a.im * im) / norm / scale, (a.im * re - a.re * im) / norm / scale);
}

Tensor matrix_product(const Tensor& left, const Tensor& right) {
  if (left.dtype() != right.dtype()) {
    fail(ErrorKind::type, "cannot multiply ", left, " by ", right, ": they must have one dtype");
  }
  const Parts a(left);
  const Parts b(right);
  return complex(bmm(a.re, b.re) - bmm(a.im, b.im), bmm(a.re, b.im) + bmm(a.im, b.re));
}

Tensor magnitude(const Parts& z) { return hypot(z.re, z.im); }
Tensor exponential(const Parts& z) { return polar(exp(z.re), z.im); }
Tensor logarithm(const Parts& z) { return complex(log(magnitude(z)), atan2(z.im, z.re)); }
Tensor sine(const Parts& z) { return complex(sin(z.re) * cosh(z.im), cos(z.re) * sinh(z.im)); }
Tensor cosine(const Parts& z) { return complex(cos(z.re) * cosh(z.im), -sin(z.re) * sinh(z.im)); }

// The larger part comes from a sum, and the smaller from it, so that nothing cancels.
Tensor square_root(const Parts& z) {
  const Tensor larger = sqrt(magnitude(z) / 2 + abs(z.re) / 2);
  const Tensor smaller = where(larger == 0, 0, abs(z.im) / (larger * 2));
  const Tensor is_left = z.re < 0;
  return complex(where(is_left, smaller, larger), copysign(where(is_left, larger, smaller), z.im));
}

// In complex128, since the exponential magnifies the logarithm's error.
Tensor power(const Parts& a, const Parts& b) {
  const auto wide = [](const Parts& z) { return complex(z.re, z.im).to(DType::complex128); };
  const Tensor base = wide(a);
  const Tensor exponent = wide(b);
  const Tensor general = where((base == 0) & (b.re > 0), 0, exp(log(base) * exponent));
  return where(exponent == 0, 1, general).to(complex_dtype(a.re.dtype()));
}

Tensor direction(const Tensor& x) { return where(x == 0, 0, x / abs(x)); }

Tensor are_equal(const Parts& a, const Parts& b) { return (a.re == b.re) & (a.im == b.im); }
Tensor differ(const Parts& a, const Parts& b) { return ~are_equal(a, b); }
Tensor has_nan(const Parts& z) { return isnan(z.re) | isnan(z.im); }
Tensor has_infinity(const Parts& z) { return isinf(z.re) | isinf(z.im); }
Tensor is_finite(const Parts& z) { return isfinite(z.re) & isfinite(z.im); }

using Formulas = std::unordered_map<std::string_view, kr_closure>;

Formulas all_formulas() {
  return {
      {"copy_", closure(copy_parts)},
      {"fill_.Scalar", closure(fill_parts)},
      {"index_put_", closure(put_parts)},

      {"add.Tensor", closure(linear_in<0, 1>)},
      {"sub.Tensor", closure(linear_in<0, 1>)},
      {"rsub.Tensor", closure(linear_in<0, 1>)},
      {"neg", closure(linear_in<0>)},
      {"where.self", closure(linear_in<1, 2>)},
      {"masked_fill.Scalar", closure(linear_in<0, 2>)},
      {"sum.dim_IntList", closure(linear_in<0>)},
      {"mean.dim", closure(linear_in<0>)},
      {"cumsum", closure(linear_in<0>)},
      {"cat", closure(linear_in<0>)},
      {"gather", closure(linear_in<0>)},
      {"index.Tensor", closure(linear_in<0>)},
      {"index_select", closure(linear_in<0>)},
      {"scatter.src", closure(linear_in<0, 3>)},
      {"scatter_add", closure(linear_in<0, 3>)},

      {"mul.Tensor", closure(binary<times>)},
      {"div.Tensor", closure(binary<over>)},
      {"pow.Tensor_Tensor", closure(binary<power>)},
      {"pow.Tensor_Scalar", closure(binary<power>)},
      {"pow.Scalar", closure(binary<power>)},
      {"eq.Tensor", closure(binary<are_equal>)},
      {"ne.Tensor", closure(binary<differ>)},
      {"bmm", closure(matrix_product)},
      {"vdot", closure([](const Tensor& a, const Tensor& b) { return dot(conj(a), b); })},
      {"square", closure([](const Tensor& x) { return x * x; })},
      {"reciprocal", closure([](const Tensor& x) { return 1 / x; })},
      {"sgn", closure(direction)},
      {"abs", closure(unary<magnitude>)},
      {"exp", closure(unary<exponential>)},
      {"log", closure(unary<logarithm>)},
      {"sqrt", closure(unary<square_root>)},
      {"sin", closure(unary<sine>)},
      {"cos", closure(unary<cosine>)},
      {"isnan", closure(unary<has_nan>)},
      {"isinf", closure(unary<has_infinity>)},
      {"isfinite", closure(unary<is_finite>)},
  };
}

// Each stands for all of its overloads. Views need no place here.
constexpr std::string_view general_operators =
    "complex polar angle isreal conj_physical stft istft "
    "clone copy _to_copy type_as resize resize_as resize_as_ fill fill_ zero zero_ empty_permuted "
    "zeros ones full eye scalar_tensor zeros_like ones_like full_like new_empty new_empty_strided "
    "new_zeros new_ones new_full "
    "rand randn rand_like randn_like uniform normal_ normal_functional "
    "atleast_1d atleast_2d atleast_3d broadcast_tensors meshgrid cartesian_prod "
    "stack hstack vstack dstack column_stack block_diag repeat tile repeat_interleave "
    "flip fliplr flipud rot90 roll diff diag diag_embed diagflat tril triu pad constant_pad_nd "
    "reflection_pad1d reflection_pad2d reflection_pad3d _pad_circular "
    "replication_pad1d replication_pad2d replication_pad3d "
    "slice_scatter select_scatter diagonal_scatter as_strided_scatter index_put masked_select "
    "sum mean equal count_nonzero mm matmul mv dot inner outer addmm addmv baddbmm linear "
    "einsum tensordot ";

std::unordered_set<std::string_view> words_of(std::string_view text) {
  std::unordered_set<std::string_view> words;
  for (size_t end = 0; (end = text.find(' ')) != std::string_view::npos;) {
    words.insert(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return words;
}

}  // namespace

kr_closure complex_formula(std::string_view name) {
  // Never destroyed: a call may outlive main().
  static const auto* const formulas = new Formulas(all_formulas());
  const auto found = formulas->find(name);
  return found != formulas->end() ? found->second : kr_closure{};
}

bool holds_for_complex(std::string_view name) {
  static const auto* const names = new auto(words_of(general_operators));
  return name.starts_with("fft_") || names->contains(name.substr(0, name.find('.')));
}

}  // namespace keyrail::aten
