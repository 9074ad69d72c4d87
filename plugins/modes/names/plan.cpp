#include "plan.hpp"

#include "rules.hpp"

#include <fnmatch.h>
#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

namespace keyrail::names {
namespace {

struct Entry {
  /// Shell patterns for aten's operators, without overloads. The in-place, out= and _copy forms
  /// follow their operator.
  std::string_view patterns;
  Rule rule;
  std::string_view labels = {};
};

// Pointwise operators and reductions need no entry, nor does one that is only a decomposition. The
// first entry that matches applies.
constexpr Entry table[] = {
    {"mm", by_labels, "nk,km->nm"},
    {"addmm", by_labels, "nm,nk,km->nm"},
    {"bmm", by_labels, "*nk,*km->*nm"},
    {"baddbmm", by_labels, "*nm,*nk,*km->*nm"},
    {"addbmm", by_labels, "nm,bnk,bkm->nm"},
    {"mv", by_labels, "nk,k->n"},
    {"addmv", by_labels, "n,nk,k->n"},
    {"dot vdot", by_labels, "k,k->"},
    {"outer ger", by_labels, "n,m->nm"},
    {"addr", by_labels, "nm,n,m->nm"},
    {"linear", by_labels, "*k,mk,m->*m"},
    {"bilinear", by_labels, "*i,*j,mij,m->*m"},
    {"cdist _cdist_forward", by_labels, "*pk,*rk->*pr"},
    {"scaled_dot_product_attention", by_labels, "*lk,*sk,*sv,*ls->*lv"},
    {"embedding", by_labels, "_e,*->*e"},
    {"embedding_bag _embedding_bag*", by_labels, "_e,_,b->be"},
    {"grid_sampler_2d", by_labels, "nc__,nhw_->nchw"},
    {"grid_sampler_3d", by_labels, "nc___,ndhw_->ncdhw"},
    {"native_group_norm", by_labels, "nc*,c,c->nc*,n_,n_"},
    {"*batch_norm* instance_norm group_norm", by_labels, "nc*,c,c,c,c->nc*"},
    {"masked_scatter", by_labels, "*,*->*"},
    {"masked_select", by_labels, "*,*->_"},
    {"lstm gru rnn_tanh rnn_relu", by_labels, "*_->*_,"},
    {"searchsorted", by_labels, "*_,*v->*v"},
    {"one_hot view_as_real", by_labels, "*->*_"},
    {"view_as_complex", by_labels, "*_->*"},
    {"istft", by_labels, "*_t->*t"},
    {"col2im", by_labels, "*__->*___"},
    {"multinomial", by_labels, "*_->*_"},
    {"mT mH adjoint", by_labels, "*ab->*ba"},
    {"matmul linalg_matmul", matmul},
    {"einsum", einsum},
    {"tensordot", tensordot},
    {"inner", inner},
    {"convolution _convolution conv?d conv_transpose?d", convolution},

    {"copy masked_fill complex polar frexp ldexp float_power nextafter normal cross linalg_cross "
     "*layer_norm *rms_norm",
     pointwise},
    {"nll_loss* cross_entropy_loss", class_loss},
    {"equal allclose", comparison},
    {"count_nonzero", reduction},
    {"quantile nanquantile", quantile},
    {"cat concat concatenate", concatenation},
    {"stack", stack},
    {"gather take_along_dim", gather},
    {"index _unsafe_index", index},
    {"index_select", index_select},
    {"index_put _index_put_impl _unsafe_index_put", index_put},
    {"scatter* slice_scatter index_add index_copy index_reduce", scatter},
    {"select_scatter", select_scatter},
    {"select unbind", without_dim},
    {"squeeze", squeeze},
    {"unsqueeze", unsqueeze},
    {"permute", permute},
    {"movedim moveaxis", movedim},
    {"transpose swapaxes swapdims", transpose},
    {"t numpy_T matrix_H", reversed},
    {"diagonal linalg_diagonal", diagonal},
    {"diag_embed", diag_embed},
    {"unfold", unfold},
    {"stft", stft},
    {"flatten", flatten},
    {"unflatten", unflatten},
    {"view _unsafe_view view_as reshape reshape_as _reshape_alias ravel", reshape},
    {"expand expand_as broadcast_to repeat tile", trailing},
    {"as_strided set resize resize_as new_* pdist _pdist_forward combinations histogram*",
     nameless},
    {"linalg_vecdot linalg_multi_dot chain_matmul cosine_similarity pairwise_distance dist isclose "
     "broadcast_tensors [hvd]stack column_stack row_stack mse_loss *l1_loss huber_loss "
     "binary_cross_entropy* kl_div poisson_nll_loss soft_margin_loss *_embedding_loss "
     "margin_ranking_loss triplet_margin_loss",
     by_checked_parts},

    {"clone contiguous to _to_copy type_as detach alias lift_fresh *_like fill zero real imag conj "
     "_conj resolve_* slice narrow *split* *chunk flip roll tril triu pad *_pad?d constant_pad_nd "
     "*_scatter put index_fill cum* logcumsumexp diff *sort topk bucketize *softmax *_norm "
     "*dropout glu prelu *pool?d* *upsample_* pixel_*shuffle channel_shuffle fft_* _fft_* "
     "bernoulli poisson",
     same},
};

bool matches(std::string_view patterns, const std::string& name) {
  while (!patterns.empty()) {
    const std::string pattern(patterns.substr(0, patterns.find(' ')));
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) {
      return true;
    }
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
  }
  return false;
}

const Entry* entry_for(std::string_view name) {
  constexpr std::string_view aten = "aten::";
  if (!name.starts_with(aten)) {
    return nullptr;
  }
  std::string stem(name.substr(aten.size(), name.find('.') - aten.size()));
  for (const std::string_view suffix : {"_", "_copy"}) {
    stem.resize(stem.size() - (stem.ends_with(suffix) ? suffix.size() : 0));
    for (const Entry& entry : table) {
      if (matches(entry.patterns, stem)) {
        return &entry;
      }
    }
  }
  return nullptr;
}

bool holds_dims(const kr_argument& argument) {
  constexpr uint64_t integers = (1U << KR_KIND_INT) | (1U << KR_KIND_INT_LIST);
  return (argument.kinds & integers) != 0 &&
         matches("dim dim[0-9] dims dims_* start_dim end_dim dimension axis* source destination",
                 argument.name);
}

bool is_tensor(const kr_argument* argument) {
  return std::string_view(argument->type).starts_with("Tensor");
}

Entry choose(Operator op, const Plan& plan) {
  const auto takes = [&](std::string_view name) {
    return std::ranges::any_of(op.arguments(), [&](auto* each) { return each->name == name; });
  };
  const Entry* entry = entry_for(op.name());
  if (op.name().starts_with("names::") || plan.inputs.empty()) {
    return {{}, untouched};
  }
  if (std::ranges::none_of(op.results(), is_tensor)) {
    return {{}, entry != nullptr && entry->rule == comparison ? comparison : untouched};
  }
  if (op.is(KR_OP_POINTWISE)) {
    return {{}, pointwise};
  }
  if (plan.inputs.size() == 1 && takes("dim") && takes("keepdim")) {
    return {{}, reduction};
  }
  return entry != nullptr ? *entry : Entry{{}, by_parts};
}

Plan make_plan(Operator op) {
  constexpr uint32_t out = KR_ARGUMENT_WRITTEN | KR_ARGUMENT_KEYWORD_ONLY;
  Plan plan{op.raw(), nullptr, {}, {}, {}, {}};
  for (uint32_t i = 0; i < op.arguments().size(); ++i) {
    const kr_argument* argument = op.arguments()[i];
    if (is_tensor(argument)) {
      ((argument->flags & out) == out ? plan.outs : plan.inputs).push_back(i);
    } else if (holds_dims(*argument)) {
      plan.dims.push_back(i);
    }
  }
  const Entry entry = choose(op, plan);
  plan.rule = entry.rule;
  plan.labels = entry.labels;
  return plan;
}

}  // namespace

const Plan& plan_for(const kr_operator* op) {
  // Operators live as long as the process, so an address stays its operator's.
  static std::array<std::atomic<const Plan*>, 1021> recent;
  std::atomic<const Plan*>& place = recent[reinterpret_cast<uintptr_t>(op) % recent.size()];
  const Plan* plan = place.load(std::memory_order_acquire);
  if (plan == nullptr || plan->op != op) [[unlikely]] {
    static std::mutex mutex;
    static auto* const all = new std::map<const kr_operator*, Plan>();
    const std::lock_guard lock(mutex);
    const auto known = all->find(op);
    plan = &(known != all->end() ? known : all->emplace(op, make_plan(Operator(op))).first)->second;
    place.store(plan, std::memory_order_release);
  }
  return *plan;
}

}  // namespace keyrail::names
