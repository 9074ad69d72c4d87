#include "dim_names.hpp"

#include <algorithm>

namespace keyrail::names {
namespace {

constexpr char no_identifier[] = "?";

// NULL if no name occurs twice.
Name repeated_in(const DimNames& names) {
  for (const Name* name = names.begin(); name != names.end(); ++name) {
    if (*name != nullptr && *name != clashed && std::find(names.begin(), name, *name) != name) {
      return *name;
    }
  }
  return nullptr;
}

}  // namespace

thread_local int Lenient::depth = 0;
const Name clashed = no_identifier;

void DimNames::extend(std::span<const Name> more) {
  for (const Name name : more) {
    push_back(name);
  }
}

void DimNames::insert(int64_t d, Name name) {
  if (size_ == KR_MAX_DIMS) {
    fail(ErrorKind::value, "a tensor has at most ", KR_MAX_DIMS, " dimensions");
  }
  std::copy_backward(items_ + d, items_ + size_, items_ + size_ + 1);
  items_[d] = name;
  ++size_;
}

void DimNames::erase(int64_t first, int64_t count) {
  std::copy(items_ + first + count, items_ + size_, items_ + first);
  size_ -= count;
}

void DimNames::widen(int64_t size) {
  while (size_ < size) {
    insert(0, nullptr);
  }
}

DimNames DimNames::without(IntList dims) const {
  DimNames rest;
  for (int64_t d = 0; d < size_; ++d) {
    if (std::find(dims.begin(), dims.end(), d) == dims.end()) {
      rest.push_back(items_[d]);
    }
  }
  return rest;
}

void append(std::string& out, const DimNames& names) {
  std::vector<std::string> items;
  for (const Name name : names) {
    items.emplace_back(name != nullptr ? name : "None");
  }
  out += text("[", items, "]");
}

void merge(Name& known, Name name, const DimNames& owner) {
  if (known == nullptr) {
    known = name;
  } else if (name != nullptr && name != known && known != clashed) {
    if (!Lenient::applies()) {
      fail(ErrorKind::value, "the names \"", known, "\" and \"", name, "\" do not match: \"", name,
           "\" of ", owner, " meets a dimension named \"", known, "\"");
    }
    known = clashed;
  }
}

void broadcast(DimNames& known, const DimNames& other) {
  if (known.size() == 0) {
    known.extend(other);
    return;
  }
  known.widen(other.size());
  for (int64_t back = 1; back <= other.size(); ++back) {
    merge(known[known.size() - back], other[other.size() - back], other);
  }
  if (const Name name = repeated_in(known); name != nullptr && !Lenient::applies()) {
    fail(ErrorKind::value, "misaligned names: \"", name, "\" would sit at two positions, ", known,
         ", since dimensions are matched from the right; use align_to or align_as first");
  }
}

void settle(DimNames& names) {
  while (const Name name = repeated_in(names)) {
    if (!Lenient::applies()) {
      fail(ErrorKind::value, "duplicate name \"", name, "\" in the result's names ", names,
           "; rename a dimension first");
    }
    std::replace(&names[0], &names[0] + names.size(), name, clashed);
  }
  std::replace(&names[0], &names[0] + names.size(), clashed, Name{});
}

}  // namespace keyrail::names
