// The rules of operators that read or write chosen elements.
#include "rules.hpp"

namespace keyrail::names {
namespace {

// The indices' dimensions replace those that they index: in their place if these are adjacent, and
// otherwise in front. Empty for indices that the operator will refuse, or a 0-d mask.
std::optional<DimNames> names_of_indexed(const NamedCall& call) {
  const DimNames names = call.names(0);
  DimNames picked;
  Dims indexed;
  int64_t d = 0;
  for (const Tensor& indices : call.list(1)) {
    if (!indices) {
      ++d;
      continue;
    }
    const bool is_mask = indices.dtype() == DType::boolean || indices.dtype() == DType::uint8;
    if (is_mask && indices.dim() == 0) {
      return std::nullopt;
    }
    for (const int64_t end = d + (is_mask ? indices.dim() : 1); d < end; ++d) {
      indexed.push_back(d);
    }
    if (is_mask) {
      picked.widen(1);
    } else {
      broadcast(picked, DimNames(indices));
    }
  }
  if (indexed.empty() || d > names.size()) {
    return std::nullopt;
  }
  DimNames result = names.without(indexed);
  const bool are_adjacent = indexed.back() - indexed[0] + 1 == indexed.length();
  for (int64_t i = 0; i < picked.size(); ++i) {
    result.insert((are_adjacent ? indexed[0] : 0) + i, picked[i]);
  }
  return result;
}

}  // namespace

// Along `dim` the result follows the index, so a name that the index has there wins.
void gather(NamedCall& call) {
  DimNames names = call.names(0);
  const DimNames chosen = call.names(1);
  const Dims dims = call.dims(0, names.size());
  if (dims.size() != 1 || chosen.size() != names.size()) {
    return call.give_none();
  }
  if (chosen[dims[0]] != nullptr) {
    names[dims[0]] = nullptr;
  }
  broadcast(names, chosen);
  call.give(names);
}

void index_select(NamedCall& call) {
  DimNames names = call.names(0);
  const DimNames chosen = call.names(1);
  const Dims dims = call.dims(0, names.size());
  if (dims.size() == 1 && chosen.size() == 1 && chosen[0] != nullptr) {
    names[dims[0]] = chosen[0];
  }
  call.give(names);
}

void index(NamedCall& call) {
  if (const std::optional<DimNames> names = names_of_indexed(call)) {
    call.give(*names);
  } else {
    call.give_none();
  }
}

void index_put(NamedCall& call) {
  if (std::optional<DimNames> places = names_of_indexed(call)) {
    broadcast(*places, call.names(2));
  }
  same(call);
}

// The index and the source run along the other dimensions as the target does.
void scatter(NamedCall& call) {
  DimNames names = call.names(0);
  const Dims dims = call.dims(0, names.size());
  for (size_t i = 1; i < call.plan().inputs.size() && dims.size() == 1; ++i) {
    if (DimNames other = call.names(i); other.size() == names.size()) {
      other[dims[0]] = nullptr;
      broadcast(names, other);
    }
  }
  call.give(names);
}

void select_scatter(NamedCall& call) {
  DimNames names = call.names(0);
  DimNames source = call.names(1);
  const Dims dims = call.dims(0, names.size());
  if (dims.size() == 1 && source.size() + 1 == names.size()) {
    source.insert(dims[0], nullptr);
    broadcast(names, source);
  }
  call.give(names);
}

}  // namespace keyrail::names
