// Loads and runs models: C++ over <keyrail/model.h>. Link with Keyrail::model.
#pragma once

#include <keyrail/model.h>
#include <keyrail/scope.hpp>
#include <keyrail/value_tree.hpp>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace keyrail {

enum class ModelStage : kr_model_stage { load = KR_STAGE_LOAD, run = KR_STAGE_RUN };
enum class GraphFormat : kr_graph_format { text = KR_GRAPH_TEXT, json = KR_GRAPH_JSON };

/// See kr_model_progress. It may throw to stop the work. The model and its clones share one copy,
/// which runs that overlap call at once.
using ModelProgress = std::function<void(ModelStage stage, uint64_t done, uint64_t total)>;

/// See kr_model_options.
struct ModelOptions {
  /// Empty for the host.
  std::string device = {};
  /// At these two defaults, the calling thread's Scope decides.
  uint32_t threads = 0;
  Fallback fallback = Fallback::warn;
  /// Loads a model that has unsupported operators. Each fails when it is reached.
  bool allow_unsupported = false;
  ModelProgress progress = {};
  /// A wrapper type for the weight matrices, such as "int8_weight".
  std::string wrap_weights = {};
  /// If not, each operator is called as the model wrote it.
  bool optimize = true;
};

class Model;

namespace detail {

/// What `list` shows the visitor that it takes after `leading`. No exception passes through it.
template <class List, class... Leading>
std::vector<std::string> texts_from(List list, Leading... leading) {
  struct Found {
    std::vector<std::string> texts;
    kr_status status = KR_OK;
  } found;
  const kr_text_visitor keep = [](void* user, const char* shown) {
    auto& so_far = *static_cast<Found*>(user);
    if (so_far.status == KR_OK) {
      so_far.status = guarded([&] { so_far.texts.emplace_back(shown); });
    }
  };
  check(list(leading..., keep, &found));
  check(found.status);
  return std::move(found.texts);
}

/// For any C function that makes a model as kr_model_load does: `make(options, out)`.
template <class Make>
Model make_model(const ModelOptions& options, const Make& make);

}  // namespace detail

/// See kr_prepared_method. It keeps its model alive. One thread at a time may run it, and while it
/// does, nothing else may use a model that has state.
class PreparedMethod {
 public:
  kr_prepared_method* raw() const { return raw_.get(); }

  /// New tensors that `run_into` takes as its outputs.
  std::vector<Tensor> make_outputs() const {
    std::vector<Tensor> outputs;
    outputs.reserve(raw_->output_count);
    for (const kr_tensor_desc* output : std::span(raw_->outputs, raw_->output_count)) {
      kr_tensor* made = nullptr;
      check(api().tensor_empty(output, &made));
      outputs.push_back(Tensor::adopt(made));
    }
    return outputs;
  }

  /// Never allocates, locks, loads or logs. See kr_prepared_method_run_into.
  template <class... Args>
  void run_into(TensorList outputs, const Args&... args) {
    const std::array<kr_value, sizeof...(Args)> boxed{box(args)...};
    run_boxed_into(outputs, boxed);
  }

  void run_boxed_into(TensorList outputs, std::span<const kr_value> args) {
    check(kr_prepared_method_run_into(raw(), args.data(), args.size(), box(outputs).as.tensors,
                                      outputs.size()));
  }

 private:
  friend class Method;

  struct Release {
    void operator()(kr_prepared_method* prepared) const { kr_prepared_method_release(prepared); }
  };

  PreparedMethod(std::shared_ptr<const kr_method> method, kr_prepared_method* adopted)
      : method_(std::move(method)), raw_(adopted) {}

  std::shared_ptr<const kr_method> method_;
  std::unique_ptr<kr_prepared_method, Release> raw_;
};

/// A function of a model, which it keeps alive.
class Method {
 public:
  const kr_method* raw() const { return raw_.get(); }
  std::string_view name() const { return raw_->name; }
  std::span<const kr_slot* const> inputs() const { return {raw_->inputs, raw_->input_count}; }
  std::span<const kr_slot* const> outputs() const { return {raw_->outputs, raw_->output_count}; }

  /// Arguments are flat: see Note [Slots].
  template <class... Args>
  Output operator()(const Args&... args) const {
    const std::array<kr_value, sizeof...(Args)> boxed{box(args)...};
    return run_boxed(boxed);
  }

  Output run(std::span<const Value> args) const {
    return run_boxed({reinterpret_cast<const kr_value*>(args.data()), args.size()});
  }

  Output run_boxed(std::span<const kr_value> args) const {
    return call_raw({KR_STRUCTURE_LEAF, 0, nullptr, {}, box(List<kr_value>(args))});
  }

  /// Arguments nest as in Python: `call({ValueTree::list({x, y}),
  /// ValueTree(0.5).named("threshold")})`.
  Output call(std::span<const ValueTree> args) const {
    const auto* children = reinterpret_cast<const kr_tree*>(args.data());
    return call_raw({KR_STRUCTURE_TUPLE, detail::checked_size(args.size()), children, {}, {}});
  }
  Output call(std::initializer_list<ValueTree> args) const { return call(std::span(args)); }

  /// The inputs that were saved with the model. Fails with ErrorKind::not_found if there are none.
  std::vector<Value> sample_inputs() const {
    std::vector<Value> values(raw_->input_count);
    check(kr_method_sample_inputs(raw(), slots(values)));
    return values;
  }

  std::string graph(GraphFormat format = GraphFormat::text) const {
    return detail::texts_from(kr_method_graph, raw(), static_cast<kr_graph_format>(format)).at(0);
  }

  /// What runs on arguments like these. See kr_method_optimized_graph.
  std::string optimized_graph(std::span<const Value> args,
                              GraphFormat format = GraphFormat::text) const {
    const auto* inputs = reinterpret_cast<const kr_value*>(args.data());
    return detail::texts_from(kr_method_optimized_graph, raw(), inputs, args.size(),
                              static_cast<kr_graph_format>(format))
        .at(0);
  }

  /// For arguments like these. See kr_method_prepare.
  template <class... Args>
  PreparedMethod prepare(const Args&... args) const {
    const std::array<kr_value, sizeof...(Args)> boxed{box(args)...};
    return prepare_boxed(boxed);
  }

  PreparedMethod prepare_boxed(std::span<const kr_value> args) const {
    kr_prepared_method* prepared = nullptr;
    check(kr_method_prepare(raw(), args.data(), args.size(), &prepared));
    return {raw_, prepared};
  }

 private:
  friend class Model;

  explicit Method(std::shared_ptr<const kr_method> raw) : raw_(std::move(raw)) {}

  Output call_raw(const kr_tree& arguments) const {
    return Output::filled_by([&](kr_tree* out) { return kr_method_call(raw(), &arguments, out); });
  }

  static kr_value* slots(std::vector<Value>& values) {
    static_assert(sizeof(Value) == sizeof(kr_value) && std::is_standard_layout_v<Value>);
    return reinterpret_cast<kr_value*>(values.data());
  }

  std::shared_ptr<const kr_method> raw_;
};

/// A loaded model. Copies share it, and its state. For threads, see Note [Sharing a model].
class Model {
 public:
  static Model load(const std::string& path, const ModelOptions& options = {}) {
    return detail::make_model(options, [&](const kr_model_options* raw, kr_model** out) {
      return kr_model_load(path.c_str(), raw, out);
    });
  }

  /// For a script. See kr_model_save.
  void save(const std::string& path) const { check(kr_model_save(raw(), path.c_str())); }

  /// Shares the weights, and has its own copy of the state. See kr_model_clone.
  Model clone() const {
    auto owner = std::make_shared<Owner>();
    owner->progress = owner_->progress;
    kr_model* model = nullptr;
    check(kr_model_clone(raw(), &model));
    owner->model.reset(model);
    return Model(std::move(owner));
  }

  /// From any thread: makes the runs that have begun throw. See kr_model_cancel.
  void cancel() const { kr_model_cancel(raw()); }

  kr_model* raw() const { return owner_->model.get(); }
  Device device() const { return kr_model_device(raw()); }

  std::vector<std::string> methods() const {
    return detail::texts_from(kr_model_list_methods, raw());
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

  std::vector<std::string> extra_files() const {
    return detail::texts_from(kr_model_list_extra_files, raw());
  }
  std::string extra_file(const std::string& name) const {
    kr_value content{};
    check(kr_model_extra_file(raw(), name.c_str(), &content));
    return std::string(Value::take(content).as<std::string_view>());
  }

  /// Of a script's module, by a path such as "encoder.0.weight". Its tensors are the model's own.
  Output attribute(const std::string& path) const {
    return Output::filled_by(
        [&](kr_tree* out) { return kr_model_attribute(raw(), path.c_str(), out); });
  }
  void set_attribute(const std::string& path, const ValueTree& value) const {
    check(kr_model_set_attribute(raw(), path.c_str(), &value.raw()));
  }

 private:
  template <class Make>
  friend Model detail::make_model(const ModelOptions& options, const Make& make);

  struct Release {
    void operator()(kr_model* model) const { kr_model_release(model); }
  };
  struct Owner {
    std::shared_ptr<ModelProgress> progress;
    std::unique_ptr<kr_model, Release> model;
  };

  explicit Model(std::shared_ptr<Owner> owner) : owner_(std::move(owner)) {}

  static kr_status report(void* user, kr_model_stage stage, uint64_t done, uint64_t total) {
    const auto& progress = *static_cast<const ModelProgress*>(user);
    return guarded([&] { progress(static_cast<ModelStage>(stage), done, total); });
  }

  std::shared_ptr<Owner> owner_;
};

template <class Make>
Model detail::make_model(const ModelOptions& options, const Make& make) {
  auto owner = std::make_shared<Model::Owner>();
  auto raw = sized<kr_model_options>();
  raw.flags = (options.allow_unsupported ? KR_MODEL_ALLOW_UNSUPPORTED : 0) |
              (options.optimize ? 0 : KR_MODEL_NO_OPTIMIZE);
  raw.device = options.device.empty() ? nullptr : options.device.c_str();
  raw.wrap_weights = options.wrap_weights.empty() ? nullptr : options.wrap_weights.c_str();
  raw.threads = options.threads;
  raw.fallback = static_cast<kr_fallback>(options.fallback);
  if (options.progress) {
    owner->progress = std::make_shared<ModelProgress>(options.progress);
    raw.progress = Model::report;
    raw.progress_user = owner->progress.get();
  }
  kr_model* model = nullptr;
  check(make(&raw, &model));
  owner->model.reset(model);
  return Model(std::move(owner));
}

}  // namespace keyrail
