// Adds views, as few as will do.
#pragma once

#include "editor.hpp"

namespace keyrail::model {

TensorId reshaped(Editor& editor, TensorId id, IntList sizes);
TensorId permuted(Editor& editor, TensorId id, IntList order);
/// With its last two dimensions exchanged.
TensorId transposed(Editor& editor, TensorId id);

/// The earliest tensor that has the same sizes and elements, in whatever layout.
TensorId before_copies(const Editor& editor, TensorId id);

}  // namespace keyrail::model
