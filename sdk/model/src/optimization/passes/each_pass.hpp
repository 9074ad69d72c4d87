// The passes, in the order in which they run. Each has a file, and may assume those before it only
// for what it finds, never for being right. All but the first remove dead calls too.
#pragma once

#include "folds.hpp"
#include "optimization/trace.hpp"

namespace keyrail::model {

/// `relu_` becomes `relu`, where nothing else can see the write.
void remove_unseen_writes(Trace& trace);
/// Views become `reshape` and `permute`, and runs of them become one.
void simplify_views(Trace& trace);
/// Of several ways to call for one thing, one is left.
void unify_spellings(Trace& trace);
/// Calls that give back what they were given go.
void remove_idle_calls(Trace& trace);
/// A call like an earlier one takes its results.
void merge_repeats(Trace& trace);
/// Products with a constant become `linear`, and reshapes after products move before them.
void unify_products(Trace& trace);
/// Finds gelu, silu, hardswish and hardsigmoid.
void recognize_activations(Trace& trace);
/// Finds layer and RMS norms.
void recognize_norms(Trace& trace);
/// Finds scaled_dot_product_attention.
void recognize_attention(Trace& trace);
/// A constant mask becomes `is_causal` or nothing, and repeated keys become `enable_gqa`.
void simplify_attention(Trace& trace);
/// Batch norm in inference becomes a product and a sum, with constants.
void split_batch_norms(Trace& trace);
/// Makes `fused::linear` and `fused::convolution`, with what comes before and after them.
void fuse_layers(Trace& trace);
/// Joins channels-last tensors into one that is channels-last too.
void keep_channels_last(Trace& trace);
/// Makes `fused::pointwise`.
void fuse_pointwise(Trace& trace);
/// What depends on no input becomes a weight.
void fold_constants(Trace& trace, Folds& folds);

}  // namespace keyrail::model
