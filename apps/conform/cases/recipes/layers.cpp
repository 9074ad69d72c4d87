// Norms, softmax, recurrent layers and losses.
#include "cases/recipes/recipes.hpp"

namespace keyrail::conform {
namespace {

// Far from 0, where a variance that is taken as a difference of squares loses its digits.
void lead_with_offset(Draft& draft, IntList sizes) {
  const bool is_far = draft.variation.values == Values::wide;
  draft.args[0] = is_far ? draft.uniform(sizes, 98, 102) : draft.data(sizes);
}

void set_affine(Draft& draft, IntList sizes) {
  draft.maybe_set("weight", draft.weights(sizes));
  draft.maybe_set("bias", draft.weights(sizes));
}

// These overflow unless the greatest is taken off first.
void softmax(Draft& draft) {
  if (draft.variation.values == Values::wide) {
    draft.set("self", draft.uniform(draft.any_sizes(), 700, 760));
  }
  draft.set("half_to_float", false);
}

void layer_norm(Draft& draft) {
  const Dims sizes = draft.any_sizes(1);
  const bool takes_two = sizes.size() > 1 && !draft.is_timed() && draft.random.one_in(3);
  const IntList normalized(IntList(sizes).last(takes_two ? 2 : 1));
  lead_with_offset(draft, sizes);
  draft.set("normalized_shape", normalized);
  set_affine(draft, normalized);
}

void batch_norm(Draft& draft) {
  const Dims sizes = draft.any_sizes(2);
  const bool is_training = !draft.is_timed() && draft.random.one_in(4);
  lead_with_offset(draft, sizes);
  set_affine(draft, {sizes[1]});
  draft.set("running_mean", draft.weights({sizes[1]}));
  draft.set("running_var", draft.uniform({sizes[1]}, 0.25, 2));
  draft.set("training use_input_stats", is_training || !draft.has("running_mean"));
  draft.set("momentum", 0.125);
}

void group_norm(Draft& draft) {
  const Dims sizes = draft.any_sizes(2);
  const int64_t groups = draft.random.pick<int64_t>({1, sizes[1] % 2 == 0 ? 2 : 1, sizes[1]});
  lead_with_offset(draft, sizes);
  set_affine(draft, {sizes[1]});
  draft.set("num_groups group", groups);
  draft.set("N", sizes[0]);
  draft.set("C", sizes[1]);
  draft.set("HxW", product(IntList(IntList(sizes).subspan(2))));
}

void recurrent(Draft& draft) {
  const std::string_view family = family_of(draft.op);
  const bool has_cell_state = family.starts_with("lstm");
  const int64_t gates = has_cell_state ? 4 : (family.starts_with("gru") ? 3 : 1);
  const Dims extents = draft.random.several(3, 2, 6);
  const int64_t batch = extents[0];
  const int64_t inputs = extents[1];
  const int64_t hidden = extents[2];
  const auto small = [&](IntList sizes) { return draft.uniform(sizes, -0.5, 0.5); };

  const int64_t directions = draft.random.between(1, 2);
  std::vector<Tensor> parameters;
  for (int64_t direction = 0; direction < directions; ++direction) {
    parameters.insert(parameters.end(),
                      {small({gates * hidden, inputs}), small({gates * hidden, hidden}),
                       small({gates * hidden}), small({gates * hidden})});
  }
  const bool is_cell = family.ends_with("cell");
  const Dims state = is_cell ? Dims{batch, hidden} : Dims{directions, batch, hidden};
  draft.lead(is_cell ? Dims{batch, inputs} : Dims{batch, batch, inputs});
  draft.set("hx", has_cell_state ? Value(TensorList{small(state), small(state)}) : small(state));
  draft.set("w_ih", parameters[0]);
  draft.set("w_hh", parameters[1]);
  draft.set("b_ih", parameters[2]);
  draft.set("b_hh", parameters[3]);
  draft.set("params", TensorList(parameters));
  draft.set("has_biases", true);
  draft.set("num_layers", 1);
  draft.set("bidirectional", directions == 2);
}

void class_loss(Draft& draft) {
  Dims sizes = draft.sizes(2 + draft.spatial_dims(0));
  const int64_t classes = sizes[1];
  draft.lead(sizes);
  sizes.erase(1);
  draft.set("target", draft.indices(sizes, classes));
  draft.maybe_set("weight", draft.uniform({classes}, 0.25, 2));
  draft.set("p", draft.random.between(1, 2));
}

void alignment_loss(Draft& draft) {
  const int64_t steps = draft.random.between(6, 12);
  const Dims steps_of_each = {steps, steps - 1};
  const Dims labels_of_each = {3, 2};
  const auto as_argument = [&](IntList lengths) {
    return draft.type_of("input_lengths") == "Tensor" ? Value(Tensor::of<int64_t>(lengths))
                                                      : Value(lengths);
  };
  draft.needs_distinct_elements = true;
  draft.set("log_probs", draft.uniform({steps, 2, 5}, -3, -0.5));
  draft.set("targets", draft.whole({2, 3}, 1, 4, DType::int64));
  draft.set("input_lengths", as_argument(steps_of_each));
  draft.set("target_lengths", as_argument(labels_of_each));
  draft.set("blank", 0);
}

void label_sets_loss(Draft& draft) {
  const Dims sizes = draft.random.several(2, 2, 6);
  draft.lead(sizes);
  draft.set("target", draft.whole(sizes, -1, sizes[1] - 1, DType::int64));
}

void transformer(Draft& draft) {
  constexpr int64_t width = 8;
  constexpr int64_t hidden = 12;
  const Dims sizes = {2, draft.random.between(1, 9), width};
  draft.lead(sizes);
  const std::pair<const char*, Dims> parameters[] = {{"key", sizes},
                                                     {"value", sizes},
                                                     {"qkv_weight", {3 * width, width}},
                                                     {"qkv_bias", {3 * width}},
                                                     {"proj_weight", {width, width}},
                                                     {"ffn_weight_1", {hidden, width}},
                                                     {"ffn_bias_1", {hidden}},
                                                     {"ffn_weight_2", {width, hidden}}};
  for (const auto& [name, own] : parameters) {
    draft.set(name, draft.uniform(own, -0.5, 0.5));
  }
  for (const char* name : {"proj_bias", "norm_weight_1", "norm_bias_1", "norm_weight_2",
                           "norm_bias_2", "ffn_bias_2"}) {
    draft.set(name, draft.weights({width}));
  }
  draft.set("embed_dim", width);
  draft.set("num_head num_heads", 2);
  draft.set("mask", {});
  draft.set("mask_type", {});
}

constexpr RecipeEntry entries[] = {
    {"ctc_loss", alignment_loss},
    {"multilabel_margin_loss multilabel_margin_loss_forward", label_sets_loss},
    {"_native_multi_head_attention _transformer_encoder_layer_fwd", transformer},
    {"softmax _softmax log_softmax _log_softmax _safe_softmax logsumexp", softmax},
    {"layer_norm native_layer_norm rms_norm", layer_norm},
    {"batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_functional "
     "_native_batch_norm_legit_no_training _batch_norm_no_update _batch_norm_with_update "
     "instance_norm",
     batch_norm},
    {"group_norm native_group_norm", group_norm},
    {"lstm gru rnn_tanh rnn_relu lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell", recurrent},
    {"nll_loss nll_loss_nd nll_loss_forward nll_lossNd nll_lossNd_forward cross_entropy_loss "
     "multi_margin_loss",
     class_loss},
};

}  // namespace

std::span<const RecipeEntry> layer_recipes() { return entries; }

}  // namespace keyrail::conform
