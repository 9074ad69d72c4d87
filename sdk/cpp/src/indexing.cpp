#include <keyrail/indexing.hpp>

namespace keyrail {
namespace {

Dims broadcast_sizes(const std::vector<IndexSelection::Indexed>& indexed) {
  Dims sizes;
  for (const IndexSelection::Indexed& item : indexed) {
    while (sizes.length() < item.index.dim()) {
      sizes.insert(0, 1);
    }
    const int64_t skipped = sizes.length() - item.index.dim();
    for (int64_t d = 0; d < item.index.dim(); ++d) {
      const int64_t size = item.index.size(d);
      if (sizes[skipped + d] == 1) {
        sizes[skipped + d] = size;
      } else if (size != 1 && size != sizes[skipped + d]) {
        fail(ErrorKind::index, "the index ", item.index, " for dimension ", item.dim,
             " does not broadcast with the sizes ", sizes, " of those before it");
      }
    }
  }
  return sizes;
}

}  // namespace

IndexSelection::IndexSelection(const Tensor& self, TensorList indices) {
  if (indices.length() > self.dim()) {
    fail(ErrorKind::index, "too many indices for ", self, ": got ", indices.size());
  }
  for (int64_t d = 0; d < self.dim(); ++d) {
    if (d < indices.length() && indices[d]) {
      indexed.push_back({indices[d], {}, d, self.size(d), self.stride(d)});
    } else {
      sizes.push_back(self.size(d));
      self_strides.push_back(self.stride(d));
    }
  }
  if (indexed.empty()) {
    fail(ErrorKind::index, "at least one index must be a tensor");
  }

  // As in NumPy, the indices' dimensions replace adjacent indexed ones, and otherwise come first.
  const bool adjacent = indexed.back().dim - indexed.front().dim + 1 == std::ssize(indexed);
  const Dims block = broadcast_sizes(indexed);
  first = adjacent ? indexed.front().dim : 0;
  count = block.size();
  for (size_t d = 0; d < count; ++d) {
    sizes.insert(first + d, block[d]);
    self_strides.insert(first + d, 0);
  }

  for (Indexed& item : indexed) {
    item.index_strides = Dims::filled(sizes.length(), 0);
    const size_t start = first + count - item.index.dim();
    for (int64_t d = 0; d < item.index.dim(); ++d) {
      item.index_strides[start + d] = item.index.size(d) == 1 ? 0 : item.index.stride(d);
    }
  }
}

}  // namespace keyrail
