// The kernels that a specialization comes to on the host, and the memory that they use.
#pragma once

#include "specialization.hpp"

namespace keyrail::model {

struct Recording {
  struct Buffer {
    enum class Role {
      /// Kernels fill it in each run.
      computed,
      /// It is the input of that `index`.
      input,
      /// It was full beforehand, and nothing writes to it.
      constant,
    };

    Role role;
    /// For a constant, its own. For the others, one with no memory yet, to be redirected.
    Storage storage;
    size_t index = 0;
    /// The steps that use it.
    size_t first = SIZE_MAX;
    size_t last = 0;
    bool is_output = false;
  };

  struct Step {
    Operator op;
    /// Their tensors lie in the buffers' storages.
    std::vector<Value> arguments;
    std::vector<Value> results;
    Site site;
  };

  struct Output {
    size_t buffer;
    Tensor view;
    /// Whether it is the very tensor that came as its buffer's input.
    bool is_input;
  };

  /// The inputs' come first.
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Output> outputs;
};

/// Goes through the graph with the kernels left out. `inputs` give only their forms. Fails, naming
/// the node, if runs may differ in more than their elements.
Recording record(const Specialization& specialization, std::span<kr_tensor* const> inputs,
                 const Settings& settings);

}  // namespace keyrail::model
