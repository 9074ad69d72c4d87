// Reads Python's pickle format as data. Only known types are built, and nothing is run.
#pragma once

#include <keyrail/value.hpp>

#include <functional>
#include <string_view>
#include <vector>

namespace keyrail::files {

struct Pickled {
  enum class Kind { leaf, tuple, list, dict };

  Kind kind = Kind::leaf;
  /// None, a bool, an int, a float, a string, a dtype or a tensor. A device is its name.
  Value leaf;
  /// The members of a tuple or list, or the values of a dict in the order of insertion.
  std::vector<Pickled> items;
  /// A dict's keys, one for each item.
  std::vector<Pickled> keys;
};

/// The deepest that containers may nest.
inline constexpr size_t max_pickle_depth = 200;
/// The most values, and bytes of strings, in a pickle. What is shared counts each time it appears.
inline constexpr size_t max_pickle_values = 2'000'000;
inline constexpr size_t max_pickle_text = size_t{128} << 20;

/// Gives the host storage that a pickle names by a key such as "0". Asked once for each key.
using StorageSource = std::function<Storage(std::string_view key)>;

/// Tensors come out on the host, wherever they were saved.
Pickled read_pickle(std::string_view pickle, const StorageSource& storages);

}  // namespace keyrail::files
