// Plugins and manifests that a test writes in place.
#pragma once

#include <keyrail/discovery.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/scope.hpp>

#include <functional>
#include <string>
#include <vector>

#include "support/checks.hpp"

using Start = std::function<void(kr::Plugin&)>;
using Lines = std::vector<std::string>;

/// A new, empty folder that lasts until the program ends.
std::string new_folder();
void write_file(const std::string& path, const std::string& text);

/// A valid manifest for the library NAME.so. `rest` is JSON: `"provides": {...}` and any more.
std::string manifest_for(const std::string& name, const std::string& rest);

/// Puts the library NAME.so in a folder. Starting it runs `start`.
void place_library(const std::string& folder, const std::string& name, Start start);

/// Puts a plugin in a new folder, and adds that to the search. Its library is not yet loaded.
void install(const std::string& name, const std::string& rest, Start start);

/// What the listing says of the best plugin of that name.
kr::PluginInfo listed(const std::string& name);

/// A device that keeps its bytes in host memory.
class ToyBackend : public kr::Backend {
 public:
  void* allocate(uint32_t index, kr_stream stream, uint64_t nbytes) override;
  void free(uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) noexcept override;
  void copy(uint32_t index, const kr_copy& copy) override;
};

/// Gathers warnings while it lives.
struct Warnings {
  Warnings();
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings();

  doctest::String text;
};

/// Notes each call that it sees as "LABEL OPERATOR", and passes it on.
class Recorder : public kr::Mode {
 public:
  Recorder(std::string label, kr::Level level, Lines& seen)
      : label_(std::move(label)), level_(level), seen_(seen) {}

  kr::Results handle(kr::Call& call) override {
    seen_.push_back(kr::text(label_, " ", call.op().name()));
    return call.proceed();
  }
  kr::Level level() const override { return level_; }

 private:
  std::string label_;
  kr::Level level_;
  Lines& seen_;
};

inline kr::ModeGuard record(const std::string& label, kr::Level level, Lines& seen) {
  return {label, std::make_unique<Recorder>(label, level, seen)};
}

/// A mode made of one function.
kr::ModeGuard enter(kr::Level level, std::function<kr::Results(kr::Call&)> handler);

/// Operators on one float: the kernel `toy::inc`, and the composite `toy::inc2` that calls it
/// twice.
const kr::Operator& inc();
const kr::Operator& inc2();

inline kr::Tensor number(float value) { return kr::Tensor::of<float>({value}); }
inline float number_in(const kr::Tensor& tensor) { return *tensor.data<float>(); }
