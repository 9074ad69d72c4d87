#include "rules.hpp"

#include <algorithm>

namespace keyrail::names {
namespace {

// The end of the run of dimensions of size 1 that starts at `d`.
int64_t past_ones(IntList sizes, int64_t d) {
  while (d < sizes.length() && sizes[d] == 1) {
    ++d;
  }
  return d;
}

// A dimension passes through if it keeps its size and the number of elements ahead of it. Those of
// size 1 could be any of their neighbours of size 1, so they do only if these are as many as
// before.
DimNames regrouped(const DimNames& names, IntList from, IntList to) {
  DimNames result;
  result.widen(to.length());
  int64_t i = 0;
  int64_t j = 0;
  uint64_t before_i = 1;
  uint64_t before_j = 1;
  while (i < from.length() && j < to.length() && before_i != 0 && before_j != 0) {
    if (before_i == before_j) {
      const int64_t next_i = past_ones(from, i);
      const int64_t next_j = past_ones(to, j);
      if (next_i - i == next_j - j) {
        std::copy(names.begin() + i, names.begin() + next_i, &result[j]);
      }
      i = next_i;
      j = next_j;
      if (i == from.length() || j == to.length()) {
        break;
      }
      result[j] = from[i] == to[j] ? names[i] : nullptr;
      before_i *= from[i++];
      before_j *= to[j++];
    } else if (before_i < before_j) {
      before_i *= from[i++];
    } else {
      before_j *= to[j++];
    }
  }
  return result;
}

}  // namespace

void without_dim(NamedCall& call) {
  const DimNames names = call.names();
  call.give(names.without(call.dims(0, names.size())));
}

void squeeze(NamedCall& call) {
  const DimNames names = call.names();
  const Dims chosen = call.dims(0, names.size());
  Dims dropped;
  for (int64_t d = 0; d < names.size(); ++d) {
    const bool is_chosen = call.plan().dims.empty() || std::ranges::count(chosen, d) > 0;
    if (is_chosen && call.input(0).size(d) == 1) {
      dropped.push_back(d);
    }
  }
  call.give(names.without(dropped));
}

void unsqueeze(NamedCall& call) {
  DimNames names = call.names();
  for (const int64_t d : call.dims(0, names.size() + 1)) {
    names.insert(d, nullptr);
  }
  call.give(names);
}

void permute(NamedCall& call) {
  const DimNames names = call.names();
  DimNames moved;
  for (const int64_t d : call.dims(0, names.size())) {
    moved.push_back(names[d]);
  }
  call.run();  // first, so that a dimension given twice is not reported as a duplicate name
  call.give(moved);
}

void movedim(NamedCall& call) {
  const DimNames names = call.names();
  const Dims sources = call.dims(0, names.size());
  const Dims targets = call.dims(1, names.size());
  call.run();
  DimNames moved = names.without(sources);
  for (int64_t d = 0; d < names.size(); ++d) {
    const auto i = static_cast<size_t>(std::ranges::find(targets, d) - targets.begin());
    if (i < targets.size() && i < sources.size() && d <= moved.size()) {
      moved.insert(d, names[sources[i]]);
    }
  }
  call.give(moved);
}

void transpose(NamedCall& call) {
  DimNames names = call.names();
  const Dims first = call.dims(0, names.size());
  const Dims second = call.dims(1, names.size());
  if (!first.empty() && !second.empty()) {
    std::swap(names[first[0]], names[second[0]]);
  }
  call.give(names);
}

void reversed(NamedCall& call) {
  DimNames names = call.names();
  std::reverse(&names[0], &names[0] + names.size());
  call.give(names);
}

void diagonal(NamedCall& call) {
  const DimNames names = call.names();
  DimNames rest;
  for (const int64_t first : call.dims(0, names.size())) {
    for (const int64_t second : call.dims(1, names.size())) {
      rest.extend(names.without({first, second}));
    }
  }
  rest.push_back(nullptr);
  call.give(rest);
}

// The last dimension becomes two new ones.
void diag_embed(NamedCall& call) {
  DimNames names = call.names();
  const Dims first = call.dims(0, names.size() + 1);
  const Dims second = call.dims(1, names.size() + 1);
  if (first.empty() || second.empty() || first[0] == second[0]) {
    return call.give_none();
  }
  names.erase(names.size() - 1);
  names.insert(std::min(first[0], second[0]), nullptr);
  names.insert(std::max(first[0], second[0]), nullptr);
  call.give(names);
}

void unfold(NamedCall& call) {
  DimNames names = call.names();
  names.push_back(nullptr);
  call.give(names);
}

// The frequencies come ahead of the time, and a real result ends in the two parts of each number.
void stft(NamedCall& call) {
  DimNames names = call.names();
  names.insert(std::max<int64_t>(names.size() - 1, 0), nullptr);
  if (names.size() < call.result().dim()) {
    names.push_back(nullptr);
  }
  call.give(names);
}

void flatten(NamedCall& call) {
  DimNames names = call.names();
  const Dims first = call.dims(0, names.size());
  const Dims last = call.dims(1, names.size());
  if (!first.empty() && !last.empty() && first[0] < last[0]) {
    names.erase(first[0], last[0] - first[0]);
    names[first[0]] = nullptr;
  }
  call.give(names);
}

void unflatten(NamedCall& call) {
  DimNames names = call.names();
  const Dims dims = call.dims(0, names.size());
  while (!dims.empty() && names.size() < call.result().dim()) {
    names[dims[0]] = nullptr;
    names.insert(dims[0], nullptr);
  }
  call.give(names);
}

void reshape(NamedCall& call) {
  const DimNames names = call.names();
  const IntList to = call.result().sizes();
  const IntList from = names.size() > 0 ? call.input(0).sizes() : IntList();
  call.give(from == to ? names : regrouped(names, from, to));
}

}  // namespace keyrail::names
