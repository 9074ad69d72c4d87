#include "script_model.hpp"

#include "execution/process_mutex.hpp"
#include "optimization/optimizer.hpp"
#include "passing_errors.hpp"
#include "script/machine.hpp"
#include "script/saved.hpp"
#include "script/state.hpp"
#include "script_results.hpp"
#include "script_signature.hpp"
#include "turns.hpp"

#include <algorithm>
#include <set>

namespace keyrail::model {
namespace {

using script::Bundle;
using script::Datum;
using script::Kind;
using script::Procedure;

// What a model and its clones share.
struct Code {
  Code(ScriptParts given, const Settings& settings)
      : parts(std::move(given)), machine(parts.bundle.program, settings) {}

  /// Its bundle has no root.
  ScriptParts parts;
  script::Machine machine;
  std::shared_ptr<Folds> folds = std::make_shared<Folds>();
};

// "a.b.c" gives "a.b" and "c".
std::pair<std::string_view, std::string_view> split_last(std::string_view path) {
  const size_t dot = path.rfind('.');
  return {path.substr(0, dot == std::string_view::npos ? 0 : dot), path.substr(dot + 1)};
}

// A static method does not.
bool takes_object(const Procedure& method, const Datum& object) {
  return !method.parameters.empty() && is_instance(object, method.parameters.front().type);
}

// The slot of the attribute at `path`, or NULL.
Datum* find_attribute(const Datum& root, std::string_view path) {
  const Datum* owner = &root;
  while (owner->is(Kind::object)) {
    const size_t dot = path.find('.');
    const auto index = owner->record().definition->find_field(path.substr(0, dot));
    if (!index) {
      break;
    }
    Datum* slot = &owner->record().items[*index];
    if (dot == std::string_view::npos) {
      return slot;
    }
    owner = slot;
    path.remove_prefix(dot + 1);
  }
  return nullptr;
}

class ScriptModel : public kr_model {
 public:
  ScriptModel(std::shared_ptr<Code> code, Datum root, const Settings& settings,
              std::shared_ptr<const ExtraFiles> extra_files)
      : kr_model(settings, std::move(extra_files)),
        code_(std::move(code)),
        root_(std::move(root)) {}

  std::vector<std::string> method_names() const override {
    std::vector<std::string> names;
    names.reserve(bundle().entries.size());
    for (const Bundle::Entry& entry : bundle().entries) {
      names.push_back(entry.name);
    }
    for (std::string& name : lazy_methods(root_)) {
      if (std::ranges::count(names, name) == 0) {
        names.push_back(std::move(name));
      }
    }
    return names;
  }

  const CallableMethod* find_method(std::string_view name) override {
    const Turn turn(state_mutex_.get(), false);
    const std::lock_guard lock(methods_mutex_.get());
    if (const auto found = methods_.find(name); found != methods_.end()) {
      return found->second.get();
    }
    const Datum* receiver = object_at(split_last(name).first);
    const Procedure* procedure =
        receiver != nullptr ? compile(*receiver, split_last(name).second) : nullptr;
    if (procedure == nullptr) {
      return nullptr;
    }
    if (!receiver->is_none() && !takes_object(*procedure, *receiver)) {
      fail(ErrorKind::type, "the method ", printable(name),
           " does not take its object, so only the script itself can call it");
    }
    code_->machine.prepare(*procedure);
    const bool writes = script::writes_state({bundle().program, *receiver, {{"", procedure}}});
    auto method = std::make_unique<Method>(*this, name, *procedure, writes);
    return methods_.emplace(name, std::move(method)).first->second.get();
  }

  std::unique_ptr<kr_model> clone() const override {
    const Turn turn(state_mutex_.get(), false);
    const Scope scope(settings().scope);
    Datum root = clone_state(with_every_method());
    settings().device.synchronize();
    return std::make_unique<ScriptModel>(code_, std::move(root), settings(), extra_files());
  }

  ValueTree attribute(std::string_view path) const override {
    const Turn turn(state_mutex_.get(), false);
    return to_tree(slot_at(path));
  }

  void set_attribute(std::string_view path, const kr_tree& value) override {
    const Turn turn(state_mutex_.get(), true);
    Datum& slot = slot_at(path);
    const script::Class& owner = *object_at(split_last(path).first)->record().definition;
    if (owner.kind == script::Class::Kind::enumeration) {
      fail(ErrorKind::type, "cannot set ", printable(path), ": it is part of an enum");
    }
    const script::Field& field =
        owner.fields[owner.find_field(split_last(path).second).value_or(0)];
    slot = ArgumentReader(settings().device).read(value, field.type, path);
  }

  void save(const std::string& path) const override {
    const Turn turn(state_mutex_.get(), false);
    Bundle whole{bundle().program, root_, {}, {extra_files()->begin(), extra_files()->end()}};
    for (const std::string& name : method_names()) {
      whole.entries.push_back({name, compile(root_, name)});
    }
    save_bundle(whole, path);
  }

  void wrap_weights() {
    if (settings().weight_wrapper != nullptr) {
      script::wrap_weights(with_every_method(), settings());
    }
  }

 private:
  class Method : public CallableMethod {
   public:
    Method(const ScriptModel& model, std::string_view path, const Procedure& procedure, bool writes)
        : model_(model),
          path_(path),
          procedure_(procedure),
          writes_(writes),
          signature_(std::span(procedure.parameters).subspan(model.root_.is_none() ? 0 : 1),
                     procedure.result, *this),
          optimizer_(model.settings(), model.code_->folds) {
      name = path_.c_str();
    }

    void run(std::span<const kr_value> arguments, kr_value* results) const override {
      serve([&](auto& reader, auto& out) { signature_.read_flat(arguments, reader, out); },
            [&](const Datum& given) { signature_.write_flat(given, results); });
    }

    ValueTree call(const kr_tree& arguments) const override {
      ValueTree tree;
      serve([&](auto& reader, auto& out) { signature_.read_tree(arguments, reader, out); },
            [&](const Datum& given) { tree = to_tree(given); });
      return tree;
    }

    // A trace keeps the sizes of its inputs, but not their elements.
    std::vector<Value> sample_inputs() const override {
      fail(ErrorKind::not_found, "the model was saved with no sample inputs for ", printable(name));
    }

    std::string graph(kr_graph_format format) const override {
      return model_.code_->machine.print(procedure_, format);
    }

    void examine(std::span<const kr_value> arguments, const Examiner& examine) const override {
      invoke([&](auto& reader, auto& out) { signature_.read_flat(arguments, reader, out); },
             [&](const Invocation& call, const auto& /*reader*/) { examine(optimizer_, call); });
    }

   private:
    // The result is read within the turn, since it may be part of the state.
    template <class Read, class Write>
    void serve(const Read& read, const Write& write) const {
      invoke(read, [&](const Invocation& call, const ArgumentReader& reader) {
        std::optional<Datum> given = optimizer_.run(call);
        if (!given) {
          given = body_({call.arguments.begin(), call.arguments.end()}, call.progress);
        }
        reader.write_back();
        write(*given);
        call.progress.report(KR_STAGE_RUN, 1, 1);
      });
    }

    template <class Read, class Use>
    void invoke(const Read& read, const Use& use) const {
      const Progress progress = model_.begin_run().progress;
      script::Data arguments(model_.root_.is_none() ? 0 : 1);
      arguments.reserve(procedure_.parameters.size());
      ArgumentReader reader(model_.settings().device);
      read(reader, arguments);

      const Turn turn(model_.state_mutex_.get(), writes_);
      if (!model_.root_.is_none()) {
        arguments.front() = receiver();
      }
      use(Invocation{arguments, !model_.root_.is_none(), true, body_, progress}, reader);
    }

    // An attribute of an interface's type may have been given an object of another class.
    Datum receiver() const {
      const Datum* object = model_.object_at(split_last(path_).first);
      if (object != &model_.root_ && (object == nullptr || !takes_object(procedure_, *object))) {
        fail(ErrorKind::type, "the object that had the method ", printable(name), " was replaced");
      }
      return *object;
    }

    const ScriptModel& model_;
    std::string path_;
    const Procedure& procedure_;
    bool writes_;
    ScriptSignature signature_;
    Invocation::Body body_ = [this](script::Data arguments, const Progress& progress) {
      return model_.code_->machine.run(procedure_, std::move(arguments), progress);
    };
    mutable Optimizer optimizer_;
  };

  const Bundle& bundle() const { return code_->parts.bundle; }

  // The root, for an empty path. NULL if there is no object there.
  const Datum* object_at(std::string_view path) const {
    if (path.empty()) {
      return &root_;
    }
    const Datum* found = find_attribute(root_, path);
    return found != nullptr && found->is(Kind::object) ? found : nullptr;
  }

  Datum& slot_at(std::string_view path) const {
    Datum* slot = find_attribute(root_, path);
    if (slot == nullptr) {
      fail(ErrorKind::not_found, "the model has no attribute '", printable(path), "'");
    }
    return *slot;
  }

  std::vector<std::string> lazy_methods(const Datum& object) const {
    const auto& list = code_->parts.lazy_methods;
    return list && object.is(Kind::object) ? list(*object.record().definition)
                                           : std::vector<std::string>();
  }

  const Procedure* compile(const Datum& receiver, std::string_view name) const {
    const auto entry = std::ranges::find(bundle().entries, name, &Bundle::Entry::name);
    if (&receiver == &root_ && entry != bundle().entries.end()) {
      return entry->procedure;
    }
    return std::ranges::count(lazy_methods(receiver), name) > 0
               ? bundle().program->find_method(receiver.record().definition, std::string(name))
               : nullptr;
  }

  // All that a host can ever call, those of submodules too.
  Bundle with_every_method() const {
    Bundle whole{bundle().program, root_, bundle().entries};
    std::set<const void*> seen;
    for (script::Data waiting{root_}; !waiting.empty();) {
      const Datum object = std::move(waiting.back());
      waiting.pop_back();
      if (!object.is(Kind::object) || !seen.insert(object.identity()).second) {
        continue;
      }
      waiting.insert(waiting.end(), object.record().items.begin(), object.record().items.end());
      if (seen.insert(object.record().definition.get()).second) {
        add_methods(object, whole);
      }
    }
    return whole;
  }

  void add_methods(const Datum& object, Bundle& whole) const {
    for (const std::string& name : lazy_methods(object)) {
      try {
        if (const Procedure* procedure = compile(object, name)) {
          whole.entries.push_back({name, procedure});
        }
      } catch (const Error& error) {
        rethrow_if_passing(error);
        // A method that does not compile never runs. Whoever asks for it gets the error.
      }
    }
  }

  std::shared_ptr<Code> code_;
  Datum root_;
  mutable ProcessMutex<std::shared_mutex> state_mutex_;
  ProcessMutex<std::recursive_mutex> methods_mutex_;
  std::map<std::string, std::unique_ptr<Method>, std::less<>> methods_;
};

}  // namespace

std::unique_ptr<kr_model> make_script_model(ScriptParts parts, const Settings& settings) {
  const Datum root = std::move(parts.bundle.root);
  const auto files = std::move(parts.bundle.extra_files);
  const auto code = std::make_shared<Code>(std::move(parts), settings);
  // Before the weights move, so that what cannot run is refused at once.
  for (const Bundle::Entry& entry : code->parts.bundle.entries) {
    if (entry.name == "forward") {
      code->machine.prepare(*entry.procedure);
    }
  }
  name_modules(root);
  auto model =
      std::make_unique<ScriptModel>(code, place(root, settings), settings,
                                    std::make_shared<ExtraFiles>(files.begin(), files.end()));
  model->wrap_weights();
  return model;
}

}  // namespace keyrail::model
