// The operators that make vision tensors, with the shapes and metadata that each type allows.
#pragma once

#include <keyrail/plugin.hpp>
#include <keyrail/subclass.hpp>

namespace keyrail::tv_tensors {

struct Types {
  TensorType base;
  TensorType image;
  TensorType video;
  TensorType mask;
  TensorType boxes;
  TensorType points;
};

/// Set as the plugin starts.
extern Types types;

void add_constructors(const Plugin& plugin);

}  // namespace keyrail::tv_tensors
