#pragma once

#include "execution/process_mutex.hpp"

#include <keyrail/tensor.hpp>

#include <functional>
#include <mutex>
#include <unordered_map>

namespace keyrail::model {

/// The constants that folding has worked out, so that a model's traces share them, and what kernels
/// have packed from them. It holds none: each lasts as long as a Tensor that was given out for it.
/// Several threads may use it at once.
class Folds {
 public:
  /// The constant for `key`, from `compute` if there is none. `sources` live as long as it does.
  Tensor find(const std::string& key, std::vector<Tensor> sources,
              const std::function<Tensor()>& compute);

  /// Makes `view`, which nothing else may refer to yet, keep alive what `constant` does.
  static void inherit(const Tensor& view, const Tensor& constant);

 private:
  struct Fold;

  ProcessMutex<std::mutex> mutex_;
  std::unordered_map<std::string, std::weak_ptr<const Fold>> folds_;
  size_t size_to_sweep_ = 0;
};

}  // namespace keyrail::model
