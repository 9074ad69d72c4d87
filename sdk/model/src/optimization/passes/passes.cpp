#include "passes.hpp"

#include "each_pass.hpp"

namespace keyrail::model {

void optimize(Trace& trace, Folds& folds) {
  for (const auto pass : {remove_unseen_writes, simplify_views, unify_spellings, remove_idle_calls,
                          merge_repeats, unify_products, recognize_activations, recognize_norms,
                          recognize_attention, simplify_attention, split_batch_norms, fuse_layers,
                          keep_channels_last, simplify_views, merge_repeats, fuse_pointwise}) {
    pass(trace);
  }
  fold_constants(trace, folds);
}

}  // namespace keyrail::model
