// Views that group the same elements into other dimensions.
#include "declarations.hpp"

namespace keyrail::aten {
namespace {

// Replaces a size of -1 with what the others leave of `count`.
[[gnu::always_inline]] inline Dims resolve_sizes(IntList given, int64_t count) {
  Dims sizes(given);
  int64_t* open = nullptr;
  int64_t known = 1;
  for (int64_t& size : sizes) {
    if (size == -1 && open == nullptr) {
      open = &size;
    } else if (size < 0 || __builtin_mul_overflow(known, size, &known)) [[unlikely]] {
      fail(ErrorKind::value, "the shape ", given, " is invalid: one size may be -1, and the rest ",
           "must be counts whose product fits 64 bits");
    }
  }
  if (open != nullptr && known == 0 && count == 0) [[unlikely]] {
    fail(ErrorKind::value, "the -1 in the shape ", given, " is ambiguous for 0 elements");
  }
  if (open != nullptr && known != 0) {
    *open = count / known;
    known *= *open;
  }
  if (known != count) [[unlikely]] {
    fail(ErrorKind::value, "the shape ", given, " is invalid for ", count, " elements");
  }
  return sizes;
}

// Strides that lay `sizes` over the elements of x, which is not contiguous, if any do. Each run of
// dimensions that are evenly spaced in memory has to be covered by whole new dimensions.
std::optional<Dims> strides_for_view(const Tensor& x, IntList sizes) {
  Dims strides(sizes);
  int64_t next = sizes.length() - 1;
  for (int64_t d = x.dim() - 1; d >= 0;) {
    const int64_t step = x.strides()[d];
    int64_t run = x.sizes()[d--];
    if (run == 1) {
      continue;
    }
    while (d >= 0 && (x.sizes()[d] == 1 || x.strides()[d] == step * run)) {
      run *= x.sizes()[d--];
    }
    int64_t covered = 1;
    while (next >= 0 && (covered < run || sizes[next] == 1)) {
      strides[next] = step * covered;
      covered *= sizes[next--];
    }
    if (covered != run) {
      return std::nullopt;
    }
  }
  return strides;
}

[[gnu::noinline]] Tensor strided_view(const Tensor& x, IntList sizes) {
  const std::optional<Dims> strides = strides_for_view(x, sizes);
  if (!strides) {
    fail(ErrorKind::value, x, " with strides ", x.strides(), " cannot be viewed as ", sizes,
         " without a copy; use reshape");
  }
  return x.restrided(sizes, *strides, x.storage_offset());
}

// Written against the C ABI, since in so cheap a call the SDK's wrapping shows in the time.
kr_status run_view(void* /*state*/, const kr_call* call, const kr_value* args, kr_value* slots) {
  return guarded([&]() -> kr_status {
    const Tensor& x = Tensor::borrow(args[0].as.tensor);
    const Dims sizes = resolve_sizes({args[1].as.ints, args[1].size}, x.numel());
    if (!x.is_contiguous()) {
      store(*slots, strided_view(x, sizes));
      return KR_OK;
    }
    if (slots->kind != KR_KIND_NONE) [[unlikely]] {
      api().value_release(slots);
    }
    const kr_tensor_desc desc = detail::describe(sizes, nullptr, x.dtype(), call->device);
    check(api().tensor_view(&desc, x.raw()->storage, x.byte_offset(), &slots->as.tensor));
    slots->kind = KR_KIND_TENSOR;
    return KR_OK;
  });
}

Tensor view_with_dtype(const Tensor& x, DType dtype) {
  const auto from = static_cast<int64_t>(x.element_size());
  const auto to = static_cast<int64_t>(size_of(dtype));
  const auto rescaled = [&](int64_t count) {
    if (count * from % to != 0 || (from != to && (x.dim() == 0 || x.stride(-1) != 1))) {
      fail(ErrorKind::value, x, " with strides ", x.strides(), " at offset ", x.storage_offset(),
           " cannot be viewed as ", dtype,
           ": its last dimension must be contiguous and hold whole elements");
    }
    return count * from / to;
  };
  Dims sizes(x.sizes());
  Dims strides(x.strides());
  for (int64_t d = 0; d < x.dim(); ++d) {
    int64_t& scaled = d == x.dim() - 1 ? sizes[d] : strides[d];
    scaled = rescaled(scaled);
  }
  return Tensor::over(x.storage(), dtype, sizes, strides, rescaled(x.storage_offset()));
}

Tensor reshape(const Tensor& x, IntList given) {
  const Dims sizes = resolve_sizes(given, x.numel());
  const bool can_view = x.is_contiguous() || strides_for_view(x, sizes).has_value();
  return view(can_view ? x : clone(x, MemoryFormat::contiguous), sizes);
}

Tensor view_as(const Tensor& x, const Tensor& other) { return view(x, other.sizes()); }
Tensor reshape_as(const Tensor& x, const Tensor& other) {
  return keyrail::reshape(x, other.sizes());
}
Tensor ravel(const Tensor& x) { return view(x.contiguous(), {-1}); }

Tensor flatten(const Tensor& x, int64_t start_dim, int64_t end_dim) {
  const int64_t first = wrap_dim(start_dim, x.dim());
  const int64_t last = wrap_dim(end_dim, x.dim());
  if (first > last) {
    fail(ErrorKind::value, "start_dim ", start_dim, " comes after end_dim ", end_dim, " in ", x);
  }
  Dims sizes = x.dim() == 0 ? Dims{1} : Dims(x.sizes());
  for (int64_t d = first; d < last; ++d) {
    sizes[first] *= sizes[first + 1];
    sizes.erase(first + 1);
  }
  return keyrail::reshape(x, sizes);
}

Tensor unflatten(const Tensor& x, int64_t dim, IntList parts) {
  if (x.dim() == 0 || parts.empty()) {
    fail(ErrorKind::value, "a dimension of ", x, " cannot be split into ", parts);
  }
  int64_t place = wrap_dim(dim, x.dim());
  Dims sizes(x.sizes());
  sizes.erase(place);
  for (const int64_t part : resolve_sizes(parts, x.size(dim))) {
    sizes.insert(place++, part);
  }
  return view(x, sizes);
}

Tensor same_view(const Tensor& x) {
  return x.restrided(x.sizes(), x.strides(), x.storage_offset());
}

Tensor as_strided(const Tensor& x, IntList sizes, IntList strides, std::optional<int64_t> offset) {
  return x.restrided(sizes, strides, offset.value_or(x.storage_offset()));
}

}  // namespace

void declare_reshaping(Declarations& ops) {
  ops.any_device("view(Tensor(a) self, SymInt[] size) -> Tensor(a)", kr_closure{run_view, nullptr})
      .with_copy();
  ops.any_device("view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)", view_with_dtype)
      .with_copy();
  ops.alias("_unsafe_view(Tensor self, SymInt[] size) -> Tensor", "view");
  ops.composite("view_as(Tensor(a) self, Tensor other) -> Tensor(a)", view_as);
  ops.composite("reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)", reshape);
  ops.composite("reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)", reshape_as);
  ops.composite("ravel(Tensor(a) self) -> Tensor(a)", ravel);
  ops.composite("flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)",
                flatten);
  ops.composite("unflatten.int(Tensor(a) self, int dim, SymInt[] sizes) -> Tensor(a)", unflatten);

  ops.any_device("alias(Tensor(a) self) -> Tensor(a)", same_view).with_copy();
  ops.any_device("detach(Tensor(a) self) -> Tensor(a)", same_view).with_inplace().with_copy();
  ops.any_device("lift_fresh(Tensor(a) self) -> Tensor(a)", [](const Tensor& x) { return x; })
      .with_copy();
  ops.any_device(
         "as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) "
         "-> Tensor(a)",
         as_strided)
      .with_inplace()
      .with_copy();
}

}  // namespace keyrail::aten
