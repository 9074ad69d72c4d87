// Makes a model of what a live host offers. See Note [Questions].
#include "hosting/script_arguments.hpp"
#include "hosting/script_model.hpp"
#include "live_host.hpp"
#include "script/compiler.hpp"
#include "trees.hpp"

namespace keyrail::script {
namespace {

enum class Subject { function, class_itself, object, module };

class Reader {
 public:
  explicit Reader(const std::shared_ptr<LiveHost>& host) : host_(host), compiler_(host) {}

  model::ScriptParts read() {
    for (;;) {
      const ValueTree answer = host_->ask("root", 0);
      Fields fields(answer.raw());
      const std::vector<HostObject> classes = fields.objects();
      if (classes.empty()) {
        return read_subject(Fields(fields.next()));
      }
      for (const HostObject& each : classes) {
        host_->ask("verdict", each.handle, {verdict(each)});
      }
    }
  }

 private:
  ValueTree verdict(const HostObject& described) {
    try {
      const ClassPtr definition = compiler_.type(described).definition();
      std::vector<ValueTree> names;
      if (definition->kind == Class::Kind::plain) {
        names.reserve(definition->fields.size());
        for (const Field& field : definition->fields) {
          names.emplace_back(field.name);
        }
      }
      return ValueTree::list(std::move(names));
    } catch (const CompileError& error) {
      return error.cause();
    } catch (const Error& error) {
      return error.message();
    }
  }

  model::ScriptParts read_subject(Fields fields) {
    const auto subject = static_cast<Subject>(fields.value<int64_t>());
    const HostObject described = fields.object();
    const kr_tree& value = fields.next();
    Bundle bundle{compiler_.program()};
    if (subject == Subject::function) {
      bundle.entries.push_back({"forward", &compiler_.function(described)});
    } else {
      const Type type = compiler_.type(described);
      if (subject != Subject::class_itself) {
        bundle.root = subject == Subject::module ? read_module(value)
                                                 : values_.read(value, type, described.name);
      }
      for (const std::string& name : fields.strings()) {
        const Procedure* procedure = subject == Subject::module && name == "forward"
                                         ? compiler_.call(type.definition())
                                         : compiler_.method(type.definition(), name);
        if (procedure != nullptr && subject != Subject::class_itself) {
          bundle.entries.push_back({name, procedure});
        }
      }
    }
    compiler_.compile_interface_methods();
    return {std::move(bundle), [methods = std::move(methods_)](const Class& definition) {
              const auto found = methods.find(&definition);
              return found == methods.end() ? std::vector<std::string>() : found->second;
            }};
  }

  Datum read_module(const kr_tree& instance) {
    Fields fields(instance);
    const ClassPtr definition = compiler_.type(fields.object()).definition();
    Datum& module = modules_[fields.value<int64_t>()];
    if (!module.is_none()) {
      return module;
    }
    methods_[definition.get()] = fields.strings();
    Fields values(fields.next());
    Data slots;
    slots.reserve(definition->fields.size());
    for (const Field& field : definition->fields) {
      const std::string name = text(definition->name, '.', field.name);
      const ClassPtr& held = field.type.definition();
      const bool is_module =
          held && (held->kind == Class::Kind::module || held->kind == Class::Kind::interface);
      slots.push_back(is_module ? read_module(values.next())
                                : values_.read(values.next(), field.type, name));
      if (is_module) {
        compiler_.require_subtype(Type::of(slots.back().record().definition), field.type, name);
      }
    }
    return module = Datum::new_object(definition, std::move(slots));
  }

  std::shared_ptr<LiveHost> host_;
  Compiler compiler_;
  model::ArgumentReader values_{Device()};
  std::map<int64_t, Datum> modules_;
  /// What a host may call of each submodule.
  std::map<const Class*, std::vector<std::string>> methods_;
};

}  // namespace
}  // namespace keyrail::script

kr_status kr_private_compile_script(const kr_script_host* bridge, const kr_model_options* options,
                                    kr_model** out) {
  namespace kr = keyrail;
  return kr::guarded([&] {
    const auto host = std::make_shared<kr::script::LiveHost>(*bridge);
    const kr::model::Settings settings = kr::model::read_settings(options);
    host->set_device(settings.device);
    *out = make_script_model(kr::script::Reader(host).read(), settings).release();
  });
}
