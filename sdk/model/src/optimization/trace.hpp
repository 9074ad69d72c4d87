// What a method does for inputs of one shape: its operator calls, in order.
//
// Note [Traces]
// A trace is made by running the method on the meta device, so calls are inlined, loops unrolled,
// branches taken and every number worked out. Each tensor is defined once, as an input, a weight or
// the result of a call. A call that writes in place also defines a new tensor, over the same
// memory. Two tensors share memory exactly when their shapes share a storage.
#pragma once

#include "graph/graph.hpp"

#include <keyrail/call.hpp>

#include <functional>

namespace keyrail::model {

/// An index into Trace::tensors.
using TensorId = uint32_t;
/// None, in a `Tensor?[]`.
inline constexpr TensorId no_tensor = UINT32_MAX;

struct TracedTensor {
  /// On the meta device: its dtype, sizes, strides and offset.
  Tensor shape;
  /// For a weight, which no call defines: the tensor itself, on the trace's device. In a finished
  /// trace it has the same elements in every run, since those that may change have become inputs.
  Tensor weight = {};
};

/// An argument or a result.
struct Term {
  static Term of(TensorId id) { return {KR_KIND_TENSOR, {id}}; }
  static Term list(std::vector<TensorId> ids) { return {KR_KIND_TENSOR_LIST, std::move(ids)}; }
  /// `value` holds no tensor.
  static Term constant(Value value) { return {value.kind(), {}, std::move(value)}; }

  bool is_tensor() const { return kind == KR_KIND_TENSOR; }
  /// Only if it is one.
  TensorId tensor() const { return tensors[0]; }

  kr_kind kind = KR_KIND_NONE;
  /// For a tensor or a list of them.
  std::vector<TensorId> tensors = {};
  /// For any other kind. A device is the trace's.
  Value value = {};
};

struct TracedCall {
  Operator op;
  /// One for each in the schema. As in a model, a number may stand for a Tensor, an int for a float
  /// and one int for a list.
  std::vector<Term> arguments;
  /// Tensors and lists of them.
  std::vector<Term> results;
  Site site;
};

struct Trace {
  TensorId add(TracedTensor tensor) {
    tensors.push_back(std::move(tensor));
    return static_cast<TensorId>(tensors.size() - 1);
  }
  /// Adds a tensor that is on the device, with a shape of its own.
  TensorId add_weight(const Tensor& weight);
  /// Runs the operator on shapes, and adds its results to `tensors`. The call is for the caller to
  /// put among `calls`. Missing arguments take their defaults. Fails if the operator does.
  TracedCall infer(Operator op, std::vector<Term> arguments, const Site& site);

  const Tensor& shape(TensorId id) const { return tensors[id].shape; }
  /// Equal for tensors that share memory.
  const kr_storage* memory(TensorId id) const { return shape(id).raw()->storage; }

  Device device;
  std::vector<TracedTensor> tensors = {};
  /// No two share memory, if a call writes to either.
  std::vector<TensorId> inputs = {};
  std::vector<TracedCall> calls = {};
  /// The caller may keep them and write to them.
  std::vector<TensorId> outputs = {};
};

/// Empty outside a model.
Site site_of(const Call& call);

/// One of the same dtype, sizes, strides and offset on the meta device, with a new storage.
Tensor shape_of(const Tensor& tensor);

/// Calls the operator with `tensor_of(id)` for each tensor, and `device` for each device.
Results call_with(Operator op, std::span<const Term> arguments, Device device,
                  const std::function<Tensor(TensorId)>& tensor_of);

/// The same program as a graph, resolved, whose types hold each tensor's sizes and order of
/// dimensions. It has a parameter for each input and a result for each output.
Graph to_graph(const Trace& trace);

}  // namespace keyrail::model
