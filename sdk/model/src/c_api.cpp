// The functions of <keyrail/model.h>.
#include "c_arguments.hpp"
#include "exported_model.hpp"
#include "files/format.hpp"
#include "files/mapped_file.hpp"
#include "graph/printing.hpp"
#include "hosting/script_model.hpp"
#include "optimization/strict_method.hpp"
#include "script/saved.hpp"
#include "torchscript/reader.hpp"

#include <algorithm>

using namespace keyrail;
using namespace keyrail::model;

namespace {

void check_format(kr_graph_format format) {
  if (format > KR_GRAPH_JSON) {
    fail(ErrorKind::value, "there is no graph format numbered ", format);
  }
}

const CallableMethod& loaded(const kr_method* method) {
  return *static_cast<const CallableMethod*>(required(method, "method"));
}

std::unique_ptr<kr_model> load(const std::string& path, const Settings& settings) {
  const files::Bytes file = files::map_file(path);
  if (script::holds_bundle(file)) {
    return make_script_model({.bundle = script::load_bundle(file)}, settings);
  }
  files::ZipArchive archive = files::open_model(file);
  return files::format_of(archive) == files::Format::pt2
             ? load_exported(std::move(archive), settings)
             : torchscript::load(archive, settings);
}

void hand_over(ValueTree tree, kr_tree* out) { new (out) ValueTree(std::move(tree)); }

std::vector<std::string> printable_names(std::vector<std::string> names) {
  for (std::string& name : names) {
    name = printable(name);
  }
  return names;
}

}  // namespace

kr_status kr_model_load(const char* path, const kr_model_options* options, kr_model** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    const Settings settings = read_settings(options);
    files::in_file(required(path, "path"), [&] { *out = load(path, settings).release(); });
  });
}

kr_status kr_model_save(const kr_model* model, const char* path) {
  return guarded([&] {
    files::in_file(required(path, "path"), [&] { required(model, "model")->save(path); });
  });
}

void kr_model_release(kr_model* model) { delete model; }

kr_status kr_model_clone(const kr_model* model, kr_model** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    *out = required(model, "model")->clone().release();
  });
}

void kr_model_cancel(kr_model* model) {
  if (model != nullptr) {
    model->cancel();
  }
}

kr_device kr_model_device(const kr_model* model) { return model->settings().device.raw(); }

kr_status kr_model_list_methods(const kr_model* model, kr_text_visitor visit, void* user) {
  return guarded([&] {
    for (const std::string& name : required(model, "model")->method_names()) {
      required(visit, "visit")(user, name.c_str());
    }
  });
}

kr_status kr_model_find_method(kr_model* model, const char* name, const kr_method** out) {
  return guarded([&] {
    const std::string_view wanted = name != nullptr ? name : "forward";
    *required(out, "out") = required(model, "model")->find_method(wanted);
    if (*out == nullptr) {
      const std::vector<std::string> names = printable_names(model->method_names());
      fail(ErrorKind::not_found, "the model has no method '", printable(wanted), "'. ",
           names.empty() ? "It has none." : "Its methods are: ", names);
    }
  });
}

kr_status kr_model_list_extra_files(const kr_model* model, kr_text_visitor visit, void* user) {
  return guarded([&] {
    for (const auto& [name, content] : *required(model, "model")->extra_files()) {
      required(visit, "visit")(user, name.c_str());
    }
  });
}

kr_status kr_model_extra_file(const kr_model* model, const char* name, kr_value* out) {
  return guarded([&] {
    *required(out, "out") = {};
    std::vector<std::string> names;
    for (const auto& [candidate, content] : *required(model, "model")->extra_files()) {
      if (candidate == required(name, "name")) {
        *out = Value(content).release();
        return;
      }
      names.push_back(printable(candidate));
    }
    fail(ErrorKind::not_found, "the model has no extra file '", printable(required(name, "name")),
         "': it has [", names, "]");
  });
}

kr_status kr_model_attribute(const kr_model* model, const char* path, kr_tree* out) {
  return guarded([&] {
    *required(out, "out") = {};
    hand_over(required(model, "model")->attribute(required(path, "path")), out);
  });
}

kr_status kr_model_set_attribute(kr_model* model, const char* path, const kr_tree* value) {
  return guarded([&] {
    required(model, "model")->set_attribute(required(path, "path"), *required(value, "value"));
  });
}

kr_status kr_method_run(const kr_method* method, const kr_value* inputs, size_t count,
                        kr_value* outputs) {
  const std::span slots(outputs,
                        method != nullptr && outputs != nullptr ? method->output_count : 0);
  std::fill(slots.begin(), slots.end(), kr_value{});
  const kr_status status = guarded([&] {
    const CallableMethod& target = loaded(method);
    target.run(span_of(inputs, count, "inputs"),
               target.output_count > 0 ? required(outputs, "outputs") : outputs);
  });
  if (status != KR_OK) {
    for (kr_value& slot : slots) {
      api().value_release(&slot);
    }
  }
  return status;
}

kr_status kr_method_call(const kr_method* method, const kr_tree* arguments, kr_tree* result) {
  return guarded([&] {
    *required(result, "result") = {};
    hand_over(loaded(method).call(*required(arguments, "arguments")), result);
  });
}

void kr_tree_release(kr_tree* tree) {
  if (tree != nullptr) {
    *reinterpret_cast<ValueTree*>(tree) = {};
  }
}

kr_status kr_method_sample_inputs(const kr_method* method, kr_value* out) {
  return guarded([&] {
    for (Value& value : loaded(method).sample_inputs()) {
      *required(out, "out") = value.release();
      ++out;
    }
  });
}

kr_status kr_method_graph(const kr_method* method, kr_graph_format format, kr_text_visitor visit,
                          void* user) {
  return guarded([&] {
    check_format(format);
    required(visit, "visit")(user, loaded(method).graph(format).c_str());
  });
}

kr_status kr_method_optimized_graph(const kr_method* method, const kr_value* inputs, size_t count,
                                    kr_graph_format format, kr_text_visitor visit, void* user) {
  return guarded([&] {
    check_format(format);
    Function function;
    loaded(method).examine(span_of(inputs, count, "inputs"), [&](auto& optimizer, auto& call) {
      function = optimizer.specialize(call, Specialization::Outputs::as_written)->function();
    });
    function.name = method->name;
    const std::string listing = format == KR_GRAPH_JSON ? to_json(function) : to_text(function);
    required(visit, "visit")(user, listing.c_str());
  });
}

kr_status kr_method_prepare(const kr_method* method, const kr_value* inputs, size_t count,
                            kr_prepared_method** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    *out = new StrictMethod(loaded(method), span_of(inputs, count, "inputs"));
  });
}

kr_status kr_prepared_method_run_into(kr_prepared_method* prepared, const kr_value* inputs,
                                      size_t input_count, kr_tensor* const* outputs,
                                      size_t output_count) {
  return guarded([&] {
    static_cast<StrictMethod*>(required(prepared, "prepared"))
        ->run_into(span_of(inputs, input_count, "inputs"),
                   span_of(outputs, output_count, "outputs"));
  });
}

void kr_prepared_method_release(kr_prepared_method* prepared) {
  delete static_cast<StrictMethod*>(prepared);
}
