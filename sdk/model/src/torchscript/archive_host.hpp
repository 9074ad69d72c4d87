// An archive's code and constants, as the compiler asks for them.
#pragma once

#include "classes.hpp"

#include <deque>

namespace keyrail::torchscript {

/// An archive qualifies every name, so all its files share one scope.
inline constexpr script::HostHandle archive_scope = 1;

/// Those that the code calls CONSTANTS.c0, CONSTANTS.c1 and so on.
struct Constants {
  std::vector<script::HostObject> values;
  /// Owns the trees of those that are containers.
  std::vector<script::ParsedSource> displays;
};

/// It is used under the mutex of the compiler's program.
class ArchiveHost : public script::Host {
 public:
  ArchiveHost(files::ZipArchive archive, int64_t version);

  Code& code() { return code_; }
  void set_constants(Constants constants) { constants_ = std::move(constants); }

  /// Each takes a qualified name, and fails if the code defines no such class.
  script::HostObject find_class(std::string_view name);
  const ArchivedClass& read_class(std::string_view name);

  std::optional<script::HostObject> global(script::HostHandle scope,
                                           std::string_view name) override;
  std::optional<script::HostObject> member(script::HostHandle owner,
                                           std::string_view name) override;
  script::HostFunction function(script::HostHandle handle) override;
  script::HostType type(script::HostHandle handle) override;
  std::vector<script::HostObject> replacements(script::HostHandle scope,
                                               std::string_view op) override;

 private:
  /// What a handle stands for: a Python module, or else a definition in a file.
  struct Entity {
    std::string name;
    const CodeFile* file = nullptr;
    const script::Tree* definition = nullptr;
    std::optional<ArchivedClass> archived = {};
  };

  script::HostObject object_for(Entity entity);
  std::optional<script::HostObject> definition_in(const std::string& module, std::string_view name);
  std::optional<script::HostObject> constant(std::string_view name) const;
  std::optional<script::HostObject> method(script::HostHandle owner, std::string_view name);
  const ArchivedClass& class_at(script::HostHandle handle);

  Code code_;
  int64_t version_;
  Constants constants_;
  /// A handle is a place here.
  std::deque<Entity> entities_;
  std::map<std::pair<std::string, const script::Tree*>, script::HostHandle> handles_;
};

}  // namespace keyrail::torchscript
