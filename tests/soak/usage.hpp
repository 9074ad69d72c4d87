#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// Something that a process can run out of.
struct Resource {
  std::string_view name;
  int64_t (*measure)();
  /// How far it may rise and still be called flat.
  int64_t tolerance;
};

int64_t open_descriptors();

extern const std::array<Resource, 5> resources;
