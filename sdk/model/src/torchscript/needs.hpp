// What a model needs and Keyrail will not have by a plugin's help: autograd, quantised tensors and
// custom C++ classes.
#pragma once

#include "code.hpp"
#include "files/pickle_heap.hpp"

namespace keyrail::torchscript {

/// Whether a qualified name is that of a custom C++ class, or of the namespace that holds one.
bool is_custom(std::string_view name);

/// Whether the pickle holds a quantised tensor or an object of a custom class.
bool holds_foreign_objects(const files::PickleHeap& heap);

/// A line for each kind of thing that the code or the pickles name and that is lacking, with all
/// of its kind. Empty if there is nothing. It reads every file.
std::string describe_needs(Code& code, std::span<const files::PickleHeap* const> pickles);

}  // namespace keyrail::torchscript
