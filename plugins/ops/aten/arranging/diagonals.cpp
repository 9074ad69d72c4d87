// Matrices that are built round a diagonal.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

Tensor embed_diagonal(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  require_rank("self", x, 1, KR_MAX_DIMS - 1);
  const int64_t rows = wrap_dim(dim1, x.dim() + 1);
  const int64_t columns = wrap_dim(dim2, x.dim() + 1);
  const int64_t room = INT64_MAX - x.size(-1);
  if (rows == columns || offset > room || offset < -room) {
    fail(ErrorKind::value, x, " cannot be diagonal ", offset, " of the dimensions ", dim1, " and ",
         dim2);
  }
  const int64_t side = x.size(-1) + std::abs(offset);
  Dims sizes = x.sizes();
  sizes.pop_back();
  sizes.insert(std::min(rows, columns), side);
  sizes.insert(std::max(rows, columns), side);
  Tensor result = new_zeros(x, sizes);
  copy_(diagonal(result, offset, rows, columns), x);
  return result;
}

Tensor diag(const Tensor& x, int64_t offset) {
  require_rank("self", x, 1, 2);
  return x.dim() == 1 ? diag_embed(x, offset) : diagonal_copy(x, offset);
}

Tensor diagflat(const Tensor& x, int64_t offset) { return diag_embed(flatten(x), offset); }

Tensor block_diag(TensorList tensors) {
  if (tensors.empty()) {
    return empty({1, 0});
  }
  const std::vector<Tensor> blocks = atleast_2d(tensors);
  Dims sizes = {0, 0};
  DType dtype = blocks[0].dtype();
  for (const Tensor& block : blocks) {
    require_rank("each block", block, 0, 2);
    if (block.device() != blocks[0].device()) {
      fail(ErrorKind::value, "expected every block on one device, got ", blocks[0], " and ", block);
    }
    if (__builtin_add_overflow(sizes[0], block.size(0), &sizes[0]) ||
        __builtin_add_overflow(sizes[1], block.size(1), &sizes[1])) {
      fail(ErrorKind::value, "the sizes overflow a 64-bit count at the block ", block);
    }
    dtype = promote_types(dtype, block.dtype());
  }
  Tensor result = new_zeros(blocks[0], sizes, dtype);
  Tensor rest = result;
  for (const Tensor& block : blocks) {
    copy_(narrow(narrow(rest, 0, 0, block.size(0)), 1, 0, block.size(1)), block);
    rest = slice(slice(rest, 0, block.size(0)), 1, block.size(1));
  }
  return result;
}

// Found on the host, so that a device needs no elements to know how many there are.
template <Tensor (*triangle)(const Tensor&, int64_t)>
Tensor indices_of(Call& call) {
  const Options options = options_at(call, 3, DType::int64);
  check_dtype(options.dtype, dtype_set({DType::int32, DType::int64}));
  const Tensor all = ones({call.arg<int64_t>(0), call.arg<int64_t>(1)}, DType::boolean);
  const Tensor places = t(nonzero(triangle(all, call.arg<int64_t>(2))));
  return _to_copy(places, options.dtype, options.device, false, MemoryFormat::contiguous);
}

}  // namespace

void declare_diagonals(Declarations& ops) {
  ops.composite("diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor",
                embed_diagonal);
  ops.composite("diag(Tensor self, int diagonal=0) -> Tensor", diag).with_out("out");
  ops.composite("diagflat(Tensor self, int offset=0) -> Tensor", diagflat);
  ops.composite("block_diag(Tensor[] tensors) -> Tensor", block_diag);
  ops.composite(
      "tril_indices(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? layout=None, "
      "Device? device=None, bool? pin_memory=None) -> Tensor",
      indices_of<tril>);
  ops.composite(
      "triu_indices(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? layout=None, "
      "Device? device=None, bool? pin_memory=None) -> Tensor",
      indices_of<triu>);
}

}  // namespace keyrail::aten
