// Lets the script compiler question a keyrail.jit Host. See Note [Questions].
#include <keyrail/model.hpp>

#include "../../model/src/script/live/bridge.h"
#include "bindings.hpp"
#include "in_python.hpp"
#include "interrupts.hpp"
#include "trees.hpp"

namespace keyrail::python {
namespace {

kr_status ask(void* user, const kr_tree* question, kr_script_reply reply, void* asker) {
  return in_python([&] {
    const nb::handle host(static_cast<PyObject*>(user));
    const nb::object codec = host.attr("codec");
    try {
      const nb::object answer = host.attr("answer")(*tree_object(*question, codec));
      return reply(asker, &TreeReader(codec, TreeReader::Tensors::asks_about).read(answer).raw());
    } catch (const nb::python_error& error) {
      // Other questions come from a place in the source, which the compiler adds to these words.
      const auto name = unbox<std::string_view>(question->children[0].value);
      if (name == "root" || name == "call" || !error.matches(PyExc_Exception)) {
        throw;
      }
      fail(ErrorKind::runtime, text_of(nb::str(error.value())));
    }
  });
}

Model compile(nb::handle host, const char* device, uint32_t threads, kr_fallback fallback,
              bool optimize) {
  const ModelOptions options = interruptible({.device = device,
                                              .threads = threads,
                                              .fallback = static_cast<Fallback>(fallback),
                                              .optimize = optimize});
  const kr_script_host bridge{host.inc_ref().ptr(), ask, release_object};
  std::optional<Model> model;
  without_gil([&] {
    model = detail::make_model(options, [&](const kr_model_options* raw, kr_model** out) {
      return kr_private_compile_script(&bridge, raw, out);
    });
  });
  return std::move(*model);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace

void bind_scripting(nb::module_& module) { module.def("compile_script", compile); }

}  // namespace keyrail::python
