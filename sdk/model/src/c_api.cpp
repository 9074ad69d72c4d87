// The functions of <keyrail/model.h>.
#include "execution/weight_wrapping.hpp"
#include "files/format.hpp"
#include "files/mapped_file.hpp"
#include "graph/printing.hpp"
#include "loaded_method.hpp"
#include "pt2/reader.hpp"

#include <algorithm>
#include <cstring>

using namespace keyrail;
using namespace keyrail::model;

struct kr_model {
  Device device;
  std::vector<std::unique_ptr<LoadedMethod>> methods;
};

namespace {

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) {
    fail(ErrorKind::value, "`", name, "` must not be NULL");
  }
  return pointer;
}

const LoadedMethod& loaded(const kr_method* method) {
  return *static_cast<const LoadedMethod*>(required(method, "method"));
}

Settings read_settings(const kr_model_options* given) {
  kr_model_options options{};
  if (given != nullptr) {
    std::memcpy(&options, given, std::min<size_t>(given->struct_size, sizeof(options)));
  }
  if (options.fallback > KR_FALLBACK_ERROR) {
    fail(ErrorKind::value, "there is no fallback policy numbered ", options.fallback);
  }
  Settings settings{.device = Device(options.device),
                    .scope = {},
                    .allow_unsupported = (options.flags & KR_MODEL_ALLOW_UNSUPPORTED) != 0,
                    .progress = {options.progress, options.progress_user}};
  if (options.threads != 0) {
    settings.scope.threads = options.threads;
  }
  if (options.fallback != KR_FALLBACK_WARN) {
    settings.scope.fallback = static_cast<Fallback>(options.fallback);
  }
  if (options.wrap_weights != nullptr) {
    settings.weight_wrapper = find_weight_wrapper(options.wrap_weights);
  }
  return settings;
}

}  // namespace

kr_status kr_model_load(const char* path, const kr_model_options* options, kr_model** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    const Settings settings = read_settings(options);
    auto model = std::make_unique<kr_model>(kr_model{settings.device, {}});
    files::in_file(required(path, "path"), [&] {
      Function forward = read_pt2(files::open_pt2(files::map_file(path)));
      model->methods.push_back(std::make_unique<LoadedMethod>(std::move(forward), settings));
    });
    *out = model.release();
  });
}

void kr_model_release(kr_model* model) { delete model; }

kr_device kr_model_device(const kr_model* model) { return model->device.raw(); }

kr_status kr_model_list_methods(const kr_model* model, kr_text_visitor visit, void* user) {
  return guarded([&] {
    for (const auto& method : required(model, "model")->methods) {
      required(visit, "visit")(user, method->name);
    }
  });
}

kr_status kr_model_find_method(kr_model* model, const char* name, const kr_method** out) {
  return guarded([&] {
    const std::string_view wanted = name != nullptr ? name : "forward";
    std::vector<std::string> names;
    for (const auto& method : required(model, "model")->methods) {
      if (method->name == wanted) {
        *required(out, "out") = method.get();
        return;
      }
      names.push_back(printable(method->name));
    }
    fail(ErrorKind::not_found, "the model has no method '", printable(wanted),
         "'. Its methods are: ", names);
  });
}

kr_status kr_method_run(const kr_method* method, const kr_value* inputs, size_t count,
                        kr_value* outputs) {
  const std::span slots(outputs,
                        method != nullptr && outputs != nullptr ? method->output_count : 0);
  std::fill(slots.begin(), slots.end(), kr_value{});
  const kr_status status = guarded([&] {
    const LoadedMethod& target = loaded(method);
    target.run({count > 0 ? required(inputs, "inputs") : inputs, count},
               target.output_count > 0 ? required(outputs, "outputs") : outputs);
  });
  if (status != KR_OK) {
    for (kr_value& slot : slots) {
      api().value_release(&slot);
    }
  }
  return status;
}

kr_status kr_method_sample_inputs(const kr_method* method, kr_value* out) {
  return guarded([&] {
    for (Value& value : loaded(method).function().sample_inputs()) {
      *required(out, "out") = value.release();
      ++out;
    }
  });
}

kr_status kr_method_graph(const kr_method* method, kr_graph_format format, kr_text_visitor visit,
                          void* user) {
  return guarded([&] {
    if (format > KR_GRAPH_JSON) {
      fail(ErrorKind::value, "there is no graph format numbered ", format);
    }
    const Function& function = loaded(method).function();
    const std::string graph = format == KR_GRAPH_JSON ? to_json(function) : to_text(function);
    required(visit, "visit")(user, graph.c_str());
  });
}
