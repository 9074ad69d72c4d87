// The compiler's host when the code is alive in another language. See Note [Questions].
#pragma once

#include "bridge.h"
#include "script/host.hpp"

#include <keyrail/value_tree.hpp>

namespace keyrail::script {

class LiveHost : public Host {
 public:
  /// Takes over `bridge.user`.
  explicit LiveHost(const kr_script_host& bridge) : bridge_(bridge) {}
  LiveHost(const LiveHost&) = delete;
  LiveHost& operator=(const LiveHost&) = delete;
  ~LiveHost() override { bridge_.release(bridge_.user); }

  /// Where the tensors that callbacks give are moved.
  void set_device(Device device) { device_ = device; }
  ValueTree ask(std::string_view question, HostHandle handle,
                std::vector<ValueTree> arguments = {}) const;

  std::optional<HostObject> global(HostHandle scope, std::string_view name) override;
  std::optional<HostObject> member(HostHandle owner, std::string_view name) override;
  HostFunction function(HostHandle handle) override;
  HostType type(HostHandle handle) override;
  Callback callback(HostHandle function, const Procedure& signature) override;

 private:
  kr_script_host bridge_;
  Device device_;
};

/// Reads the fields of a tuple in an answer, in order.
class Fields {
 public:
  explicit Fields(const kr_tree& tuple);

  const kr_tree& next();
  template <class T>
  T value() {
    return unbox<T>(next().value);
  }
  std::string string() { return std::string(value<std::string_view>()); }
  HostObject object();
  std::vector<HostObject> objects();
  std::vector<std::string> strings();

 private:
  std::span<const kr_tree> rest_;
};

inline bool is_none(const kr_tree& tree) {
  return tree.kind == KR_STRUCTURE_LEAF && tree.value.kind == KR_KIND_NONE;
}

}  // namespace keyrail::script
