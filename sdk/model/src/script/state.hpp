// Operations on all that an object holds, however deep.
#pragma once

#include "execution/settings.hpp"
#include "program.hpp"

namespace keyrail::script {

/// Gives each module below `root` its path.
void name_modules(const Datum& root);

/// A deep copy in which each tensor is replaced by what `convert` gives. What was shared, a tensor
/// too, is still shared within the copy.
Datum copy_with(const Datum& root, const std::function<Tensor(const Tensor&)>& convert);

/// A deep copy with its tensors on the settings' device, as weights: each storage is uploaded once,
/// and on the host none is copied. Devices become that device. Reports progress.
Datum place(const Datum& root, const model::Settings& settings);

/// Applies the settings' weight wrapper, if they have one, to each matrix of floats that an entry
/// reads in a product or an embedding and that none writes. For a root that is placed.
void wrap_weights(const Bundle& bundle, const model::Settings& settings);

/// Whether a run of an entry may change what the root holds, or write to a tensor in it.
bool writes_state(const Bundle& bundle);

/// A deep copy of the root that shares every tensor to which no entry may write.
Datum clone_state(const Bundle& bundle);

}  // namespace keyrail::script
