#include "commands/new.hpp"

#include "console.hpp"
#include "saving/atomic_file.hpp"

#include <keyrail/inspect.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <climits>
#include <cstring>

namespace keyrail::cli {
namespace {

struct Template {
  std::string_view folder;
  std::string_view name;
  std::string_view content;
};

constexpr Template templates[] = {
#include "template_files.inc"
};

constexpr std::string_view placeholder = "acme";

std::string replaced(std::string_view source, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = source.find(from)) != std::string_view::npos;) {
    result.append(source.substr(0, at)).append(to);
    source.remove_prefix(at + from.size());
  }
  return result.append(source);
}

// A new folder, which is removed with what was written to it unless it is kept.
class Project {
 public:
  explicit Project(std::string folder) : folder_(std::move(folder)) {
    if (mkdir(folder_.c_str(), 0777) == 0) {
      return;
    }
    if (errno == EEXIST) {
      fail(ErrorKind::io, "./", folder_, " already exists; choose another name, or another folder");
    }
    fail(ErrorKind::io, "cannot make the folder ./", folder_, ": ", std::strerror(errno));
  }
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;
  ~Project() {
    if (!kept_) {
      for (const std::string& path : paths_) {
        unlink(path.c_str());
      }
      rmdir(folder_.c_str());
    }
  }

  void write(const std::string& name, const std::string& content) {
    const std::string path = text(folder_, "/", name);
    paths_.push_back(path);
    try {
      files::AtomicFile file(path);
      file.write(content);
      file.commit();
    } catch (const Error& error) {
      fail(error.kind(), "./", path, ": ", error.what());
    }
  }

  /// Gives the files' paths.
  const std::vector<std::string>& keep() {
    kept_ = true;
    return paths_;
  }

 private:
  std::string folder_;
  std::vector<std::string> paths_;
  bool kept_ = false;
};

// The new plugin would come first on the search path, and `aten` or `cpu` would be gone.
void refuse_if_taken(const std::string& name) {
  for (const ManifestInfo& plugin : manifests()) {
    if (plugin.name == name) {
      fail(ErrorKind::value, "a plugin named \"", name, "\" is installed, and the new one would ",
           "hide it; choose another name\n  manifest: ", printable(plugin.manifest));
    }
    const auto is_rival = [&](const Claim& claim) {
      return claim.name == name && claim.what != Provision::kernels;
    };
    if (std::ranges::any_of(plugin.claims, is_rival)) {
      fail(ErrorKind::value, "the plugin \"", printable(plugin.name),
           "\" provides something named \"", name,
           "\"; choose another name\n  manifest: ", printable(plugin.manifest));
    }
  }
}

// Of this installation, as a word for the shell.
std::string prefix() {
  std::array<char, PATH_MAX> command{};
  const bool known = readlink("/proc/self/exe", command.data(), command.size() - 1) > 0;
  const std::string_view path = command.data();
  const size_t end = path.rfind("/bin/");
  if (!known || end == std::string_view::npos) {
    return "PREFIX";
  }
  return text("'", printable(replaced(path.substr(0, end), "'", R"('\'')")), "'");
}

}  // namespace

bool is_plugin_name(const std::string& name) {
  constexpr size_t longest = 64;
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && name.size() <= longest && (name[0] < '0' || name[0] > '9') &&
         std::all_of(name.begin(), name.end(), is_allowed);
}

void write_project(const NewOptions& options) {
  const std::string& name = options.name;
  Project project(name);
  refuse_if_taken(name);
  for (const Template& file : templates) {
    if (file.folder == options.language || file.folder == options.kind ||
        file.folder == text(options.kind, "/", options.language)) {
      project.write(replaced(file.name, placeholder, name),
                    replaced(file.content, placeholder, name));
    }
  }

  std::string report;
  for (const std::string& path : project.keep()) {
    report += text(path, "\n");
  }
  print(text(report, "\nTo build and test it:\n  cd ", name,
             "\n  cmake -B build -DCMAKE_PREFIX_PATH=", prefix(),
             "\n  cmake --build build\n  ctest --test-dir build\n",
             "README.md says what to do next.\n"));
}

}  // namespace keyrail::cli
