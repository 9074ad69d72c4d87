#pragma once

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/tensor_files.hpp>

#include <optional>

namespace keyrail::script {

/// Gives the tensors of a saved program their entries in its file. Each has one of its own, unless
/// it may have an element in common with a different view: then they all point into one.
class TensorEntries {
 public:
  /// `name` is the one that its entry should have.
  void add(const Tensor& tensor, const std::string& name);
  /// How the program refers to a tensor. They must all have been added.
  Json::Members place(const Tensor& tensor);

  const FileTensors& tensors() const { return tensors_; }

 private:
  struct Sharers {
    std::vector<Tensor> tensors;
    std::optional<bool> overlap;
  };

  const std::string& entry_for(const Tensor& tensor, bool whole_storage);

  std::map<const kr_tensor*, std::string> wanted_names_;
  std::map<const kr_tensor*, std::string> names_;
  std::map<const kr_storage*, Sharers> sharers_;
  FileTensors tensors_;
};

}  // namespace keyrail::script
