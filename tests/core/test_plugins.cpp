#include "test_plugins.hpp"

#include <filesystem>
#include <fstream>
#include <map>

#include "support/scratch_folder.hpp"

namespace fs = std::filesystem;

namespace {

std::map<std::string, Start>& starts() {
  static std::map<std::string, Start> by_library;
  return by_library;
}

class FunctionMode : public kr::Mode {
 public:
  FunctionMode(kr::Level level, std::function<kr::Results(kr::Call&)> handler)
      : level_(level), handler_(std::move(handler)) {}

  kr::Results handle(kr::Call& call) override { return handler_(call); }
  kr::Level level() const override { return level_; }

 private:
  kr::Level level_;
  std::function<kr::Results(kr::Call&)> handler_;
};

void start_toy(kr::Plugin& plugin) {
  const auto shape = [](kr::Shapes& out, const kr::Tensor& x) { out.add(x.sizes(), x.dtype()); };
  plugin.add_operator("toy::inc(Tensor self) -> Tensor", {.shape_rule = kr::closure(shape)});
  plugin.kernels("cpu").add(
      "toy::inc(Tensor self) -> Tensor",
      [](const kr::Tensor& out, const kr::Tensor& x) { *out.data<float>() = number_in(x) + 1; });
  const auto twice = [](const kr::Tensor& x) { return inc().call(inc().call(x)); };
  plugin.add_operator("toy::inc2(Tensor self) -> Tensor", {.decomposition = kr::closure(twice)});
}

}  // namespace

KR_EXPORT kr_status relay_start(const char* library, kr_plugin* raw) {
  kr::Plugin plugin(raw);
  return kr::guarded([&] { starts().at(library)(plugin); });
}

std::string new_folder() {
  static const ScratchFolder scratch;
  static int count = 0;
  std::string folder = kr::text(fs::canonical(scratch.path()).string(), "/folder ", count++);
  fs::create_directory(folder);
  return folder;
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
}

std::string manifest_for(const std::string& name, const std::string& rest) {
  return kr::text("{\n", R"("manifest_version": 1, "name": ")", name, "\",\n",
                  R"("version": "2.0", "abi": "1.0", "library": ")", name, ".so\",\n", rest,
                  "\n}\n");
}

void place_library(const std::string& folder, const std::string& name, Start start) {
  const std::string library = kr::text(folder, "/", name, ".so");
  fs::copy_file(RELAY_LIBRARY, library);
  starts()[library] = std::move(start);
}

void install(const std::string& name, const std::string& rest, Start start) {
  const std::string folder = new_folder();
  place_library(folder, name, std::move(start));
  write_file(kr::text(folder, "/", name, ".keyrail.json"), manifest_for(name, rest));
  kr::add_search_folder(folder);
}

kr::PluginInfo listed(const std::string& name) {
  for (kr::PluginInfo& plugin : kr::plugins()) {
    if (plugin.name == name) {
      return plugin;
    }
  }
  kr::fail(kr::ErrorKind::not_found, name, " is not listed");
}

void* ToyBackend::allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) {
  return new std::byte[nbytes];
}

void ToyBackend::free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
                      uint64_t /*nbytes*/) noexcept {
  delete[] static_cast<std::byte*>(handle);
}

void ToyBackend::copy(uint32_t /*index*/, const kr_copy& copy) {
  std::memcpy(static_cast<std::byte*>(copy.target->handle) + copy.target_offset,
              static_cast<std::byte*>(copy.source->handle) + copy.source_offset, copy.nbytes);
}

Warnings::Warnings() {
  kr::api().set_warning_handler(
      [](void* self, const char* message) { static_cast<Warnings*>(self)->text += message; }, this);
}

Warnings::~Warnings() { kr::api().set_warning_handler(nullptr, nullptr); }

kr::ModeGuard enter(kr::Level level, std::function<kr::Results(kr::Call&)> handler) {
  return {"custom", std::make_unique<FunctionMode>(level, std::move(handler))};
}

const kr::Operator& inc() {
  static const kr::Operator op = [] {
    install("toy", R"("provides": {"operators": ["toy"]})", start_toy);
    return kr::Operator("toy::inc");
  }();
  return op;
}

const kr::Operator& inc2() {
  inc();
  static const kr::Operator op("toy::inc2");
  return op;
}
