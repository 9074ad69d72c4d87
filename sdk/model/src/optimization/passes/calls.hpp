// Reading a traced call.
#pragma once

#include "optimization/trace.hpp"

#include <algorithm>
#include <optional>

namespace keyrail::model {

using OperatorNames = std::initializer_list<std::string_view>;

inline bool is(const TracedCall& call, std::string_view op) { return call.op.name() == op; }
inline bool is_any(const TracedCall& call, OperatorNames ops) {
  return std::ranges::find(ops, call.op.name()) != ops.end();
}

/// `no_tensor` if that argument is anything else.
inline TensorId tensor_at(const TracedCall& call, size_t i) {
  return call.arguments[i].is_tensor() ? call.arguments[i].tensor() : no_tensor;
}
inline bool is_none_at(const TracedCall& call, size_t i) {
  return call.arguments[i].kind == KR_KIND_NONE;
}
/// A bool counts as 0 or 1.
std::optional<double> number_at(const TracedCall& call, size_t i);
/// A single int is a list of one, and None is empty.
std::vector<int64_t> ints_at(const TracedCall& call, size_t i);
inline std::string_view string_at(const TracedCall& call, size_t i) {
  return call.arguments[i].value.as<std::string_view>();
}
/// The first result, or `no_tensor` if that is not a tensor.
inline TensorId result_of(const TracedCall& call) {
  return !call.results.empty() && call.results[0].is_tensor() ? call.results[0].tensor()
                                                              : no_tensor;
}

template <class Terms, class Visit>
void for_each_tensor(Terms& terms, const Visit& visit) {
  for (auto& term : terms) {
    for (auto& id : term.tensors) {
      if (id != no_tensor) {
        visit(id);
      }
    }
  }
}

template <class Plain>
void append_bytes(std::string& key, const Plain& plain) {
  key.append(reinterpret_cast<const char*>(&plain), sizeof(plain));  // NOLINT(bugprone-sizeof-*)
}
/// Adds bytes that are equal for two calls only if their operators and arguments are, given numbers
/// that stand for the tensors.
void append_key(std::string& key, const TracedCall& call,
                const std::function<uint32_t(TensorId)>& number_of);

// ---- What a call does beside giving its results ----

/// The tensors that it writes to.
std::vector<TensorId> written_by(const TracedCall& call);
bool is_random(const TracedCall& call);
/// Whether its results depend on its arguments' strides.
bool reads_layout(const TracedCall& call);
/// Whether it must run, once and in its place, even if nothing uses its results.
bool has_effects(const TracedCall& call);
/// Whether no call of it has effects or reads a layout, which spares asking of each.
bool is_always_plain(Operator op);
/// Whether it is a form of dropout, with arguments that make it drop nothing.
bool drops_nothing(const TracedCall& call);

}  // namespace keyrail::model
