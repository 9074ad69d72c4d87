// Discrete Fourier transforms. The three that backends see take a normalization: 0 for none, 1 to
// divide by the root of the length, and 2 by the length.
#include "declarations.hpp"
#include "rules/geometry.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

using MaybeList = std::optional<IntList>;
using Norm = std::optional<std::string_view>;

// ---- What kernels see ----

void check_length(int64_t length) {
  if (length < 1) {
    fail(ErrorKind::value, "a transform needs at least one point, got ", length);
  }
}

void check_transform(const Tensor& x, IntList dims, int64_t normalization) {
  dim_mask(dims, x.dim());
  for (const int64_t dim : dims) {
    check_length(x.size(existing_dim(x, dim)));
  }
  if (normalization < 0 || normalization > 2) {
    fail(ErrorKind::value, "the normalization must be 0, 1 or 2, got ", normalization);
  }
}

// The dimension that holds half of a symmetric spectrum.
int64_t halved_dim(const Tensor& x, IntList dims) {
  if (dims.empty()) {
    fail(ErrorKind::value, "expected at least one dimension of ", x, " to transform");
  }
  return existing_dim(x, dims.back());
}

void c2c_shape(Shapes& out, const Tensor& x, IntList dims, int64_t normalization,
               bool /*forward*/) {
  check_dtype(x.dtype(), KR_COMPLEX_DTYPES);
  check_transform(x, dims, normalization);
  out.add(x.sizes(), x.dtype());
}

void r2c_shape(Shapes& out, const Tensor& x, IntList dims, int64_t normalization, bool onesided) {
  check_dtype(x.dtype(), dtype_set({DType::float32, DType::float64}));
  check_transform(x, dims, normalization);
  Dims sizes = x.sizes();
  int64_t& last = sizes[halved_dim(x, dims)];
  last = onesided ? last / 2 + 1 : last;
  out.add(sizes, complex_dtype(x.dtype()));
}

void c2r_shape(Shapes& out, const Tensor& x, IntList dims, int64_t normalization, int64_t length) {
  check_dtype(x.dtype(), KR_COMPLEX_DTYPES);
  check_transform(x, dims, normalization);
  check_length(length);
  Dims sizes = x.sizes();
  sizes[halved_dim(x, dims)] = length;
  out.add(sizes, real_dtype(x.dtype()));
}

// ---- torch.fft ----

enum class Kind { both, from_real, to_real };
constexpr bool forward = true;
constexpr bool inverse = false;

int64_t normalization_for(Norm norm, bool is_forward) {
  const std::string_view name = norm.value_or("backward");
  if (name == "ortho") {
    return 1;
  }
  if (name != "forward" && name != "backward") {
    fail(ErrorKind::value, R"(norm must be "backward", "ortho" or "forward", got ")",
         printable(name), '"');
  }
  return (name == "forward") == is_forward ? 2 : 0;
}

// Crops each dimension, or pads it with zeroes.
Tensor with_lengths(Tensor x, IntList dims, IntList lengths) {
  for (size_t i = 0; i < dims.size(); ++i) {
    if (lengths[i] <= x.size(dims[i])) {
      x = narrow(x, dims[i], 0, lengths[i]);
    } else {
      Dims missing = x.sizes();
      missing[dims[i]] = lengths[i] - x.size(dims[i]);
      x = cat({x, new_zeros(x, missing)}, dims[i]);
    }
  }
  return x;
}

// `dims` are not negative. A length of -1 stands for that of the signal in x.
Tensor transform(Kind kind, bool is_forward, const Tensor& x, IntList dims, Dims lengths,
                 Norm norm) {
  if (is_half(x.dtype())) {
    fail(ErrorKind::unsupported, "it is not implemented for ", x.dtype(), "; convert to float32");
  }
  const int64_t normalization = normalization_for(norm, is_forward);
  const int64_t halved = kind == Kind::both ? -1 : halved_dim(x, dims);
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t size = x.size(dims[i]);
    if (lengths[i] == -1) {
      lengths[i] = kind == Kind::to_real && dims[i] == halved ? 2 * (size - 1) : size;
    }
    check_length(lengths[i]);
  }

  if (kind == Kind::from_real) {
    const Tensor signal = category_of(x.dtype()) < Category::floating ? x.to(default_dtype) : x;
    Tensor half = _fft_r2c(with_lengths(signal, dims, lengths), dims, normalization, true);
    return is_forward ? half : conj(half);
  }
  const Tensor numbers = x.to(complex_dtype(x.dtype()));
  if (kind == Kind::both) {
    return _fft_c2c(with_lengths(numbers, dims, lengths), dims, normalization, is_forward);
  }
  const int64_t length = std::exchange(lengths.back(), lengths.back() / 2 + 1);
  const Tensor half = with_lengths(numbers, dims, lengths);
  return _fft_c2r(is_forward ? conj(half) : half, dims, normalization, length);
}

Dims transformed_dims(const Tensor& x, MaybeList lengths, MaybeList given) {
  const int64_t count = given ? given->length() : (lengths ? lengths->length() : x.dim());
  if (lengths && (lengths->length() != count || count > x.dim())) {
    fail(ErrorKind::value, "expected a length for each of the ", std::min(count, x.dim()),
         " dimensions of ", x, " to transform, got ", *lengths);
  }
  Dims dims;
  for (int64_t i = 0; i < count; ++i) {
    dims.push_back(existing_dim(x, given ? (*given)[i] : i - count));
  }
  dim_mask(dims, x.dim());
  return dims;
}

template <Kind kind, bool is_forward>
Tensor along_one(const Tensor& x, std::optional<int64_t> length, int64_t dim, Norm norm) {
  check_length(length.value_or(1));
  return transform(kind, is_forward, x, {existing_dim(x, dim)}, {length.value_or(-1)}, norm);
}

template <Kind kind, bool is_forward>
Tensor along_several(const Tensor& x, MaybeList lengths, MaybeList given_dims, Norm norm) {
  const Dims dims = transformed_dims(x, lengths, given_dims);
  return transform(kind, is_forward, x, dims,
                   lengths ? Dims(*lengths) : Dims::filled(dims.length(), -1), norm);
}

}  // namespace

void declare_fourier(Declarations& ops) {
  ops.native("_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor")
      .shape(c2c_shape)
      .with_out("out");
  ops.native("_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor")
      .shape(r2c_shape)
      .with_out("out");
  ops.native("_fft_c2r(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor")
      .shape(c2r_shape)
      .with_out("out");

  ops.composite("fft_fft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                along_one<Kind::both, forward>)
      .with_out("out");
  ops.composite(
         "fft_fft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor",
         along_several<Kind::both, forward>)
      .with_out("out");
  ops.composite(
         "fft_fftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor",
         along_several<Kind::both, forward>)
      .with_out("out");

  ops.composite("fft_ifft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                along_one<Kind::both, inverse>)
      .with_out("out");
  ops.composite(
         "fft_ifft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor",
         along_several<Kind::both, inverse>)
      .with_out("out");
  ops.composite(
         "fft_ifftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor",
         along_several<Kind::both, inverse>)
      .with_out("out");

  ops.composite("fft_rfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                along_one<Kind::from_real, forward>)
      .with_out("out");
  ops.composite(
         "fft_rfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor",
         along_several<Kind::from_real, forward>)
      .with_out("out");
  ops.composite(
         "fft_rfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor",
         along_several<Kind::from_real, forward>)
      .with_out("out");

  ops.composite("fft_irfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                along_one<Kind::to_real, inverse>)
      .with_out("out");
  ops.composite(
         "fft_irfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> "
         "Tensor",
         along_several<Kind::to_real, inverse>)
      .with_out("out");
  ops.composite(
         "fft_irfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor",
         along_several<Kind::to_real, inverse>)
      .with_out("out");

  ops.composite("fft_hfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                along_one<Kind::to_real, forward>)
      .with_out("out");
  ops.composite(
         "fft_hfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor",
         along_several<Kind::to_real, forward>)
      .with_out("out");
  ops.composite(
         "fft_hfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor",
         along_several<Kind::to_real, forward>)
      .with_out("out");

  ops.composite("fft_ihfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                along_one<Kind::from_real, inverse>)
      .with_out("out");
  ops.composite(
         "fft_ihfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> "
         "Tensor",
         along_several<Kind::from_real, inverse>)
      .with_out("out");
  ops.composite(
         "fft_ihfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor",
         along_several<Kind::from_real, inverse>)
      .with_out("out");
}

}  // namespace keyrail::aten
