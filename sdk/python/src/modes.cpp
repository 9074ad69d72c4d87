// The core's modes, for keyrail/modes.py. Leaving one may wait for another thread's turn in it.
#include <keyrail/mode_stack.hpp>

#include <algorithm>

#include "bindings.hpp"
#include "handlers.hpp"
#include "native_call.hpp"

namespace keyrail::python {
namespace {

ModeRef adopted(kr_mode* raw) {
  ModeRef mode = ModeRef::share(raw);
  api().mode_release(raw);
  return mode;
}

ModeRef plugin_mode(const char* spec, const nb::dict& given) {
  ModeOptions options;
  for (const auto [name, value] : given) {
    options.emplace(nb::cast<const char*>(name), nb::cast<const char*>(value));
  }
  ModeRef mode;
  without_gil([&] { mode = ModeRef(spec, options); });
  return mode;
}

ModeRef python_mode(const char* name, nb::handle owner, kr_level level, bool thread_safe) {
  const kr_mode_instance instance = mode_instance(owner, level, thread_safe);
  kr_mode* raw = nullptr;
  check(api().mode_wrap(name, &instance, &raw));
  return adopted(raw);
}

nb::list list_of(const std::vector<ModeRef>& modes) {
  nb::list list;
  for (const ModeRef& mode : modes) {
    list.append(ModeRef(mode));
  }
  return list;
}

std::vector<ModeRef> modes_in(const nb::list& list) {
  std::vector<ModeRef> modes;
  for (const nb::handle mode : list) {
    modes.push_back(nb::cast<ModeRef>(mode));
  }
  return modes;
}

// How many times this thread has it on a stack.
int64_t entries_of(const ModeRef& mode) {
  return std::ranges::count(mode_stack(static_cast<Level>(modes_api().level(mode.raw()))), mode);
}

// Runs a function of the C API whose last parameter receives a scope.
template <class... Args>
kr_mode_scope open_scope(auto function, Args... args) {
  kr_mode_scope scope = 0;
  check(function(args..., &scope));
  return scope;
}

void bind_mode(nb::module_& module) {
  nb::class_<ModeRef>(module, "Mode")
      .def(nb::init<>())
      .def_static("of_plugin", plugin_mode)
      .def_static("of_object", python_mode)
      .def_static("of_type",
                  [](uint32_t type, kr_level level) {
                    return ModeRef::of_type(TensorType(type), static_cast<Level>(level));
                  })
      .def("address", [](const ModeRef& self) { return reinterpret_cast<uintptr_t>(self.raw()); })
      .def("name", [](const ModeRef& self) { return string_object(self ? self.name() : ""); })
      .def("ancestors", [](const ModeRef& self) { return list_of(self.ancestors()); })
      .def("entries", entries_of)
      .def("push", [](const ModeRef& self) { check(api().mode_push(self.raw())); })
      .def("pop",
           [](const ModeRef& self) { without_gil([&] { check(api().mode_pop(self.raw())); }); })
      .def("enable",
           [](const ModeRef& self, const ModeRef& replace, bool ignore_preexisting) {
             return open_scope(modes_api().enable, self.raw(), replace.raw(),
                               ignore_preexisting ? KR_ENABLE_IGNORE_PREEXISTING : 0);
           })
      .def("restore",
           [](const ModeRef& self) { return open_scope(modes_api().restore, self.raw()); });
}

}  // namespace

void bind_modes(nb::module_& module) {
  bind_mode(module);
  nb::class_<ModeSnapshot>(module, "Snapshot")
      .def(nb::init<>())
      .def("enter", [](const ModeSnapshot& self) {
        return open_scope(modes_api().enter_snapshot, self.raw());
      });

  module.def("leave_scope",
             [](kr_mode_scope scope) { without_gil([&] { check(modes_api().leave(scope)); }); });
  module.def("is_open_scope", [](kr_mode_scope scope) { return modes_api().is_open(scope) != 0; });
  module.def("mode_stack",
             [](kr_level level) { return list_of(mode_stack(static_cast<Level>(level))); });
  module.def("find_outermost_mode",
             [](const nb::list& modes) { return find_outermost_mode(modes_in(modes)); });
  module.def("all_same_mode", [](const nb::list& modes) { return all_same_mode(modes_in(modes)); });
  module.def("all_same_mode_scope", [](const nb::list& modes, const ModeRef& current) {
    return all_same_mode_scope(modes_in(modes), current);
  });
}

}  // namespace keyrail::python
