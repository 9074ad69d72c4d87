// The Python names that a pickle may use, and what stands in for each. Any other is refused.
#pragma once

#include "pickle_heap.hpp"

#include <map>
#include <string>

namespace keyrail::files {

class PickleGlobals {
 public:
  /// That of torch.save, or of torch.jit.save.
  enum class Dialect { plain, script };

  PickleGlobals(PickleHeap& heap, const StorageSource& source, Dialect dialect)
      : heap_(heap), source_(source), dialect_(dialect) {}

  PickleObject* find(std::string_view module, std::string_view name);
  PickleObject* call(const PickleObject& callable, const PickleObject& arguments);
  /// The storage that PyTorch's persistent id stands for.
  PickleObject* storage(const PickleObject& id);

 private:
  PickleHeap& heap_;
  const StorageSource& source_;
  Dialect dialect_;
  std::map<std::string, PickleObject*, std::less<>> storages_;
};

}  // namespace keyrail::files
