// Ways to give tensors more dimensions and then join them.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

void require_some(TensorList tensors) {
  if (tensors.empty()) {
    fail(ErrorKind::value, "expected at least one tensor, got an empty list");
  }
}

// A vector becomes a row, and a matrix a stack of depth 1.
template <int64_t rank>
Tensor at_least(const Tensor& given) {
  Tensor x = given;
  while (x.dim() < rank) {
    x = unsqueeze(x, x.dim() == 2 ? 2 : 0);
  }
  return x;
}

template <int64_t rank>
std::vector<Tensor> each_at_least(TensorList tensors) {
  std::vector<Tensor> parts;
  for (const Tensor& x : tensors) {
    parts.push_back(at_least<rank>(x));
  }
  return parts;
}

Tensor stack(TensorList tensors, int64_t dim) {
  std::vector<Tensor> parts;
  for (const Tensor& x : tensors) {
    if (x.sizes() != tensors[0].sizes()) {
      fail(ErrorKind::value, "expected tensors of equal sizes, got ", tensors[0], " and ", x);
    }
    parts.push_back(unsqueeze(x, dim));
  }
  return cat(parts, dim);
}

Tensor hstack(TensorList tensors) {
  require_some(tensors);
  return cat(each_at_least<1>(tensors), tensors[0].dim() > 1 ? 1 : 0);
}

Tensor vstack(TensorList tensors) { return cat(each_at_least<2>(tensors)); }
Tensor dstack(TensorList tensors) { return cat(each_at_least<3>(tensors), 2); }

Tensor column_stack(TensorList tensors) {
  std::vector<Tensor> parts;
  for (const Tensor& x : tensors) {
    parts.push_back(x.dim() < 2 ? reshape(x, {x.numel(), 1}) : x);
  }
  return cat(parts, 1);
}

// Cuts each tensor into chunks, padded with zeroes, and lays each chunk beside its fellows.
Tensor join_chunks(TensorList tensors, int64_t given_dim, int64_t chunks) {
  require_some(tensors);
  const int64_t dim = existing_dim(tensors[0], given_dim);
  std::vector<Tensor> parts;
  for (const Tensor& x : tensors) {
    require_same_dtype("another", x, "the first tensor", tensors[0]);
    const bool has_dim = given_dim < 0 ? x.dim() == tensors[0].dim() : dim < x.dim();
    if (chunks < 1 || x.numel() == 0 || !has_dim) {
      fail(ErrorKind::value, "dimension ", given_dim, " of ", x, " cannot be cut into ", chunks,
           " chunks like those of ", tensors[0]);
    }
    Dims missing = x.sizes();
    missing[dim] = (chunks - x.size(dim) % chunks) % chunks;
    const Tensor padded = cat({x, new_zeros(x, missing)}, dim);
    parts.push_back(flatten(unflatten(padded, dim, {chunks, -1}), dim + 1));
  }
  return cat(parts, dim + 1);
}

constexpr std::string_view default_indexing = "ij";

std::vector<Tensor> grid_of(TensorList axes, std::string_view indexing) {
  require_some(axes);
  if (indexing != "ij" && indexing != "xy") {
    fail(ErrorKind::value, R"(indexing must be "ij" or "xy", got ")", printable(indexing), '"');
  }
  const bool swaps = indexing == "xy" && axes.size() > 1;
  std::vector<Tensor> lines;
  for (size_t i = 0; i < axes.size(); ++i) {
    require_rank("each tensor", axes[i], 0, 1);
    require_same_dtype("another", axes[i], "the first tensor", axes[0]);
    if (axes[i].device() != axes[0].device()) {
      fail(ErrorKind::value, "expected every tensor on one device, got ", axes[0], " and ",
           axes[i]);
    }
    Dims sizes = Dims::filled(axes.length(), 1);
    sizes[swaps && i < 2 ? 1 - i : i] = axes[i].numel();
    lines.push_back(view(axes[i], sizes));
  }
  return broadcast_tensors(lines);
}

Tensor all_tuples(TensorList axes) {
  for (const Tensor& axis : axes) {
    require_rank("each tensor", axis, 1);
  }
  return axes.size() == 1 ? axes[0] : flatten(keyrail::stack(meshgrid(axes), -1), 0, -2);
}

}  // namespace

void declare_stacking(Declarations& ops) {
  ops.composite("atleast_1d(Tensor self) -> Tensor", at_least<1>);
  ops.composite("atleast_1d.Sequence(Tensor[] tensors) -> Tensor[]", each_at_least<1>);
  ops.composite("atleast_2d(Tensor self) -> Tensor", at_least<2>);
  ops.composite("atleast_2d.Sequence(Tensor[] tensors) -> Tensor[]", each_at_least<2>);
  ops.composite("atleast_3d(Tensor self) -> Tensor", at_least<3>);
  ops.composite("atleast_3d.Sequence(Tensor[] tensors) -> Tensor[]", each_at_least<3>);

  ops.composite("stack(Tensor[] tensors, int dim=0) -> Tensor", stack).with_out("out");
  ops.composite("hstack(Tensor[] tensors) -> Tensor", hstack).with_out("out");
  ops.composite("vstack(Tensor[] tensors) -> Tensor", vstack).with_out("out");
  ops.composite("dstack(Tensor[] tensors) -> Tensor", dstack).with_out("out");
  ops.composite("column_stack(Tensor[] tensors) -> Tensor", column_stack).with_out("out");
  ops.alias("row_stack(Tensor[] tensors) -> Tensor", "vstack").with_out("out");
  ops.composite("_chunk_cat(Tensor[] tensors, int dim, int num_chunks) -> Tensor", join_chunks)
      .with_out("out");

  ops.composite("meshgrid(Tensor[] tensors) -> Tensor[]",
                [](TensorList axes) { return grid_of(axes, default_indexing); });
  ops.composite("meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]", grid_of);
  ops.composite("cartesian_prod(Tensor[] tensors) -> Tensor", all_tuples);
}

}  // namespace keyrail::aten
