// Reading and writing whole slices by their indices along one dimension.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "indexing/index_tensors.hpp"
#include "rules/conforming.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// ---- Reading ----

Dims selected_sizes(const Tensor& self, int64_t dim, const Tensor& index) {
  require_rank("index", index, 0, 1);
  Dims sizes = self.sizes();
  const int64_t along = wrap_dim(dim, self.dim());
  if (self.dim() > 0) {
    sizes[along] = index.numel();
  } else if (index.numel() != 1) {
    fail(ErrorKind::index, "a 0-d tensor takes exactly one index, got ", index);
  }
  return sizes;
}

void index_select_shape(Shapes& out, const Tensor& self, int64_t dim, const Tensor& index) {
  const Dims sizes = selected_sizes(self, dim, index);
  if (!is_plain_index(index, self) || self.dim() == 0 || index.dim() == 0) {
    out.decline();
    return;
  }
  out.add(sizes, self.dtype());
}

Tensor adapt_index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  const Tensor indices = with_a_dimension(plain_index(index, self));
  return reshape(index_select(with_a_dimension(self), dim, indices),
                 selected_sizes(self, dim, index));
}

Dims embedded_sizes(const Tensor& weight, const Tensor& indices) {
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return sizes;
}

// The last three arguments of embedding only shape its gradient.
void embedding_shape(Shapes& out, const Tensor& weight, const Tensor& indices,
                     int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  require_rank("weight", weight, 2);
  if (!is_plain_index(indices, weight)) {
    out.decline();
    return;
  }
  out.add(embedded_sizes(weight, indices), weight.dtype());
}

Tensor select_rows(const Tensor& weight, const Tensor& indices, int64_t /*padding_idx*/,
                   bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  return reshape(index_select(weight, 0, flatten(indices)), embedded_sizes(weight, indices));
}

// Each position, as many times as its count says.
Tensor repeated_positions(const Tensor& counts, std::optional<int64_t> output_size) {
  require_rank("repeats", counts, 1);
  check_dtype(counts.dtype(), dtype_set({DType::int32, DType::int64}));
  const bool is_readable = counts.device().has_data();
  if (is_readable && counts.numel() > 0) {
    if (const auto least = amin(counts).item().to<int64_t>(); least < 0) {
      fail(ErrorKind::value, "repeats cannot be negative, got ", least);
    }
    if (const auto most = amax(counts).item().to<int64_t>(); most > INT64_MAX / counts.numel()) {
      fail(ErrorKind::value, counts.numel(), " repeats of up to ", most,
           " may overflow a 64-bit count");
    }
  }
  const int64_t total =
      output_size && !is_readable ? *output_size : sum(counts).item().to<int64_t>();
  if (output_size && *output_size != total) {
    fail(ErrorKind::value, "output_size is ", *output_size, ", but the repeats give ", total);
  }
  const Tensor places = arange(total, DType::int64, counts.device());
  return bucketize(places, cumsum(counts, 0), counts.dtype() == DType::int32, true);
}

Tensor repeat_slices(const Tensor& self, const Tensor& counts, std::optional<int64_t> given_dim,
                     std::optional<int64_t> output_size) {
  const Tensor source = given_dim ? self : flatten(self);
  const int64_t dim = existing_dim(source, given_dim.value_or(0));
  require_broadcast_to("repeats", counts, {source.size(dim)});
  return index_select(source, dim,
                      repeated_positions(expand(counts, {source.size(dim)}), output_size));
}

// The indices grow by one member at a time, on the host, so that their number is known anywhere.
Tensor all_combinations(const Tensor& self, int64_t members, bool with_replacement) {
  require_rank("self", self, 1);
  if (members < 0) {
    fail(ErrorKind::value, "r cannot be negative, got ", members);
  }
  if (members == 0) {
    return new_empty(self, {0});
  }
  const int64_t gap = with_replacement ? 0 : 1;
  const Tensor candidates = arange(self.numel());
  Tensor chosen = empty({1, 0}, DType::int64);
  Tensor lowest = zeros({1, 1}, DType::int64);
  for (int64_t left = members - 1; left >= 0 && chosen.size(0) > 0; --left) {
    const auto pairs = where((candidates >= lowest) & (candidates < self.numel() - gap * left));
    chosen = cat({index_select(chosen, 0, pairs[0]), unsqueeze(pairs[1], 1)}, 1);
    lowest = unsqueeze(pairs[1], 1) + gap;
  }
  return view(index_select(self, 0, flatten(chosen)), {chosen.size(0), members});
}

// ---- Writing ----

// The index of each slice of `source`, repeated for each of its elements.
Tensor spread_index(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  const Tensor slices = with_a_dimension(source);
  require_sizes("source", slices, selected_sizes(with_a_dimension(self), dim, index));
  return expand(laid_along(index, dim, slices), slices.sizes());
}

Tensor copy_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  return scatter(self, dim, spread_index(self, dim, index, source), source);
}

Tensor add_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                  Scalar alpha) {
  return scatter_add(self, dim, spread_index(self, dim, index, source),
                     alpha.to<double>() == 1 ? source : source * cast_number(alpha, self.dtype()));
}

Tensor reduce_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                     std::string_view reduce, bool include_self) {
  return scatter_reduce(self, dim, spread_index(self, dim, index, source), source, reduce,
                        include_self);
}

// Unlike the others, it takes negative indices.
Tensor fill_slices(const Tensor& self, int64_t dim, const Tensor& index, Operand value) {
  require_rank("index", index, 0, 1);
  const Tensor filler =
      value.is_tensor() ? value.tensor().to(self.dtype()) : new_full(self, {}, value.number());
  require_rank("value", filler, 0);
  std::vector<Tensor> indices(wrap_dim(dim, self.dim()));
  indices.push_back(is_plain_index(index, self) ? index : plain_index(index, self));
  return reshape(index_put(with_a_dimension(self), indices, filler), self.sizes());
}

}  // namespace

void declare_slices(Declarations& ops) {
  ops.primitive("index_select(Tensor self, int dim, Tensor index) -> Tensor")
      .shape(index_select_shape)
      .adapter(adapt_index_select)
      .with_out("out");
  ops.composite(
         "embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
         "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
         select_rows)
      .shape(embedding_shape)
      .adapter(select_rows)
      .with_out("out");
  ops.composite("repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor",
                repeated_positions)
      .data_dependent()
      .without_function();
  ops.composite(
         "repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? dim=None, *, SymInt? "
         "output_size=None) -> Tensor",
         repeat_slices)
      .data_dependent();
  ops.composite("combinations(Tensor self, int r=2, bool with_replacement=False) -> Tensor",
                all_combinations);

  ops.composite("index_copy(Tensor self, int dim, Tensor index, Tensor source) -> Tensor",
                copy_slices)
      .with_inplace()
      .with_out("out");
  ops.composite(
         "index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> "
         "Tensor",
         add_slices)
      .with_inplace()
      .with_out("out");
  ops.composite(
         "index_reduce(Tensor self, int dim, Tensor index, Tensor source, str reduce, *, bool "
         "include_self=True) -> Tensor",
         reduce_slices)
      .with_inplace()
      .with_out("out");
  ops.composite("index_fill.int_Scalar(Tensor self, int dim, Tensor index, Scalar value) -> Tensor",
                fill_slices)
      .with_inplace();
  ops.composite("index_fill.int_Tensor(Tensor self, int dim, Tensor index, Tensor value) -> Tensor",
                fill_slices)
      .with_inplace();
}

}  // namespace keyrail::aten
