// The committed models with their recorded calls, and edited copies of them.
#pragma once

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/keyrail.hpp>

#include <map>

/// "pt2/mlp.pt2" becomes its full path.
std::string fixture(const std::string& name);
/// `name` is "mlp" or "mlp.decomposed".
kr::Model load(const std::string& name, const kr::ModelOptions& options = {});

/// The tensors of a file such as "pt2/mlp.0.in.safetensors", in order.
std::vector<kr::Tensor> numbered_tensors(const std::string& name);
/// The inputs of one of the calls in pt2/, for a model that takes only tensors.
std::vector<kr::Value> inputs_of(const std::string& name, int call = 0);
/// The largest difference is at most 1e-4 of the largest expected magnitude.
void check_matches(const std::vector<kr::Value>& results, const std::vector<kr::Tensor>& expected);
/// Against the outputs of one of the calls in pt2/.
void check_matches(const kr::Output& output, const std::string& name, int call = 0);

kr::Tensor ones(kr::IntList sizes);

/// Makes the asynchronous test device known, and gives its name.
std::string deferred_device();
/// The same for one of the test devices that have the extension "compile".
std::string compiling_device(const std::string& name);

/// The records of a fixture, to edit and then load. They are zipped again without alignment.
class EditedModel {
 public:
  explicit EditedModel(const std::string& name);

  /// Replaces every occurrence, of which there must be one.
  EditedModel& replace(const std::string& from, const std::string& to,
                       const std::string& record = "models/model.json");
  kr::Model load(const kr::ModelOptions& options = {}) const;
  doctest::String load_error() const {
    return error_of([&] { load(); });
  }

  /// By name, without the root folder.
  std::map<std::string, std::string> records;
  bool deflate = false;
};
