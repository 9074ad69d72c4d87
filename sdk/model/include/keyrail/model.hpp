// Loads and runs models: C++ over <keyrail/model.h>. Link with Keyrail::model.
#pragma once

#include <keyrail/model.h>
#include <keyrail/scope.hpp>
#include <keyrail/value.hpp>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace keyrail {

enum class Stage : kr_model_stage { load = KR_STAGE_LOAD, run = KR_STAGE_RUN };
enum class GraphFormat : kr_graph_format { text = KR_GRAPH_TEXT, json = KR_GRAPH_JSON };

/// See kr_model_progress. It may throw to stop the work.
using ModelProgress = std::function<void(Stage stage, uint64_t done, uint64_t total)>;

/// See kr_model_options.
struct ModelOptions {
  /// Empty for the host.
  std::string device = {};
  uint32_t threads = 0;
  Fallback fallback = Fallback::warn;
  /// Loads a model that has unsupported operators. Each fails when it is reached.
  bool allow_unsupported = false;
  ModelProgress progress = {};
  /// A wrapper type for the weight matrices, such as "int8_weight".
  std::string wrap_weights = {};
};

/// What a method gave, nested as in Python: `out.tensor()`, `out[1]["logits"].tensor()`.
class Output {
 public:
  /// `values` has one for each slot of `structure`.
  Output(std::shared_ptr<const kr_structure> structure, std::vector<Value> values)
      : structure_(std::move(structure)), values_(std::move(values)) {}

  /// The leaves, depth first.
  const std::vector<Value>& values() const& { return values_; }
  std::vector<Value> values() && { return std::move(values_); }

  /// The only leaf, however it is nested.
  Value value() const {
    if (values_.size() != 1) {
      fail(ErrorKind::type, "the output holds ", values_.size(), " values, not one: pick with []");
    }
    return values_.front();
  }
  Tensor tensor() const { return value().tensor(); }

  kr_structure_kind kind() const { return structure_->kind; }
  /// Its dict key or field name in its parent. May be empty.
  std::string_view key() const { return structure_->key; }
  /// The number of items in a tuple, list or dict.
  size_t size() const { return structure_->child_count; }

  Output operator[](size_t index) const {
    if (index >= size()) {
      fail(ErrorKind::index, "index ", index, " is out of range for an output of ", size(),
           " items");
    }
    const kr_structure* child = structure_->children[index];
    const auto first = values_.begin() + (child->first_slot - structure_->first_slot);
    return {{structure_, child}, {first, first + child->slot_count}};
  }

  Output operator[](std::string_view key) const {
    std::vector<std::string> keys;
    for (size_t i = 0; i < size(); ++i) {
      if (key == structure_->children[i]->key) {
        return (*this)[i];
      }
      keys.push_back(printable(structure_->children[i]->key));
    }
    fail(ErrorKind::not_found, "the output has no key '", printable(key), "': it has [", keys, "]");
  }

 private:
  std::shared_ptr<const kr_structure> structure_;
  std::vector<Value> values_;
};

/// A function of a model, which it keeps alive. Arguments are flat: see Note [Slots].
class Method {
 public:
  explicit Method(std::shared_ptr<const kr_method> raw) : raw_(std::move(raw)) {}

  const kr_method* raw() const { return raw_.get(); }
  std::string_view name() const { return raw_->name; }
  std::span<const kr_slot* const> inputs() const { return {raw_->inputs, raw_->input_count}; }
  std::span<const kr_slot* const> outputs() const { return {raw_->outputs, raw_->output_count}; }

  template <class... Args>
  Output operator()(const Args&... args) const {
    const std::array<kr_value, sizeof...(Args)> boxed{box(args)...};
    return run_boxed(boxed);
  }

  Output run(std::span<const Value> args) const {
    return run_boxed({reinterpret_cast<const kr_value*>(args.data()), args.size()});
  }

  Output run_boxed(std::span<const kr_value> args) const {
    std::vector<Value> values(raw_->output_count);
    check(kr_method_run(raw(), args.data(), args.size(), slots(values)));
    return {{raw_, raw_->result}, std::move(values)};
  }

  /// The inputs that were saved with the model. Fails with ErrorKind::not_found if there are none.
  std::vector<Value> sample_inputs() const {
    std::vector<Value> values(raw_->input_count);
    check(kr_method_sample_inputs(raw(), slots(values)));
    return values;
  }

  std::string graph(GraphFormat format = GraphFormat::text) const {
    std::string out;
    const auto keep = [](void* user, const char* all) { *static_cast<std::string*>(user) = all; };
    check(kr_method_graph(raw(), static_cast<kr_graph_format>(format), keep, &out));
    return out;
  }

 private:
  static kr_value* slots(std::vector<Value>& values) {
    static_assert(sizeof(Value) == sizeof(kr_value) && std::is_standard_layout_v<Value>);
    return reinterpret_cast<kr_value*>(values.data());
  }

  std::shared_ptr<const kr_method> raw_;
};

/// A loaded model. Copies share it, and its state.
class Model {
 public:
  static Model load(const std::string& path, const ModelOptions& options = {}) {
    auto owner = std::make_shared<Owner>();
    auto raw = sized<kr_model_options>();
    raw.flags = options.allow_unsupported ? KR_MODEL_ALLOW_UNSUPPORTED : 0;
    raw.device = options.device.empty() ? nullptr : options.device.c_str();
    raw.wrap_weights = options.wrap_weights.empty() ? nullptr : options.wrap_weights.c_str();
    raw.threads = options.threads;
    raw.fallback = static_cast<kr_fallback>(options.fallback);
    if (options.progress) {
      owner->progress = options.progress;
      raw.progress = report;
      raw.progress_user = &owner->progress;
    }
    kr_model* model = nullptr;
    check(kr_model_load(path.c_str(), &raw, &model));
    owner->model.reset(model);
    return Model(std::move(owner));
  }

  kr_model* raw() const { return owner_->model.get(); }
  Device device() const { return kr_model_device(raw()); }

  std::vector<std::string> methods() const {
    std::vector<std::string> names;
    const auto keep = [](void* user, const char* name) {
      static_cast<std::vector<std::string>*>(user)->emplace_back(name);
    };
    check(kr_model_list_methods(raw(), keep, &names));
    return names;
  }

  Method method(const std::string& name = "forward") const {
    const kr_method* found = nullptr;
    check(kr_model_find_method(raw(), name.c_str(), &found));
    return Method({owner_, found});
  }

  /// Runs "forward".
  template <class... Args>
  Output operator()(const Args&... args) const {
    return method()(args...);
  }

 private:
  struct Release {
    void operator()(kr_model* model) const { kr_model_release(model); }
  };
  struct Owner {
    ModelProgress progress;
    std::unique_ptr<kr_model, Release> model;
  };

  explicit Model(std::shared_ptr<Owner> owner) : owner_(std::move(owner)) {}

  static kr_status report(void* user, kr_model_stage stage, uint64_t done, uint64_t total) {
    const auto& progress = *static_cast<const ModelProgress*>(user);
    return guarded([&] { progress(static_cast<Stage>(stage), done, total); });
  }

  std::shared_ptr<Owner> owner_;
};

}  // namespace keyrail
