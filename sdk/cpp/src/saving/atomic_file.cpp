#include "atomic_file.hpp"

#include <keyrail/elements.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <optional>

namespace keyrail::files {
namespace {

constexpr int open_flags = O_WRONLY | O_APPEND | O_CLOEXEC;

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
std::string link_target(std::string path) {
  constexpr int max_links = 40;
  std::array<char, PATH_MAX> buffer{};
  for (int i = 0; i < max_links; ++i) {
    const ssize_t length = readlink(path.c_str(), buffer.data(), buffer.size());
    if (length <= 0) {
      break;
    }
    const std::string target(buffer.data(), length);
    path = target.starts_with('/') ? target : folder_of(path) + target;
  }
  return path;
}

// The file at `path`, if there is one. Fails if it should not be replaced.
std::optional<struct stat> file_to_replace(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || path.empty()) {
      fail_to("create the file");
    }
    return std::nullopt;
  }
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorKind::io,
         "cannot write the file: ", S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe",
         " has that name");
  }
  if (access(path.c_str(), W_OK) != 0) {
    fail_to("replace the file");
  }
  return status;
}

// Only root gives a file away, and others choose only among their own groups. What the old group
// was allowed must not pass to another.
void inherit_access(const Descriptor& file, const struct stat& old) {
  const bool keeps_group = fchown(file.number(), old.st_uid, old.st_gid) == 0 ||
                           fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
  const mode_t withheld = keeps_group ? 0 : S_IRWXG & ~((old.st_mode & S_IRWXO) << 3);
  // It fails only on a file system that has no permissions to keep.
  fchmod(file.number(), old.st_mode & ACCESSPERMS & ~withheld);
}

// Calls `create(path)` with hidden names in `folder` until one is free, and returns that one.
template <class Create>
std::string create_temporary(const std::string& folder, Create create) {
  for (int attempt = 0;; ++attempt) {
    std::string path = text(folder, ".keyrail-", getpid(), "-", attempt);
    if (create(path.c_str())) {
      return path;
    }
    if (errno == ENOENT) {
      fail(ErrorKind::io, "cannot create the file: the folder ", printable(folder),
           " does not exist");
    }
    if (errno != EEXIST) {
      fail_to("create the file");
    }
  }
}

// The only path by which an ordinary user can give an unnamed file its name.
std::string proc_path(const Descriptor& file) { return text("/proc/self/fd/", file.number()); }

}  // namespace

AtomicFile::AtomicFile(const std::string& path, mode_t permissions)
    : path_(link_target(path)), folder_(folder_of(path_)) {
  const std::optional<struct stat> old = file_to_replace(path);
  if (old) {
    permissions = old->st_mode & S_IRWXU;
  }

  file_ = Descriptor(open(folder_.c_str(), O_TMPFILE | open_flags, permissions));
  if (!file_ || access(proc_path(file_).c_str(), F_OK) != 0) {
    temporary_path_ = create_temporary(folder_, [&](const char* name) {
      const int number = open(name, O_CREAT | O_EXCL | open_flags, permissions);
      if (number >= 0) {
        file_ = Descriptor(number);
      }
      return number >= 0;
    });
  }
  if (old) {
    inherit_access(file_, *old);
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) {
    unlink(temporary_path_.c_str());
  }
}

void AtomicFile::write(std::string_view bytes) {
  if (write_all(file_.number(), bytes) < bytes.size()) {
    fail_to("write the file");
  }
}

void AtomicFile::write_elements(const Tensor& tensor) {
  if (tensor.numel() == 0) {
    return;
  }
  if (tensor.raw()->storage == nullptr) {
    fail(ErrorKind::unsupported, "cannot write a wrapper tensor, which has no elements of its own");
  }
  const Tensor flat = flat_elements(tensor);
  const std::string_view bytes(reinterpret_cast<const char*>(flat.bytes()), flat.nbytes());
  if (flat.dtype() != DType::boolean) {
    write(bytes);
    return;
  }
  // A view of other memory may hold any byte for true, and a file only 1.
  std::string truths(bytes);
  std::ranges::replace_if(
      truths, [](char byte) { return byte != 0; }, '\1');
  write(truths);
}

bool AtomicFile::link_as(const char* name) const {
  return linkat(AT_FDCWD, proc_path(file_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

void AtomicFile::commit() {
  if (fsync(file_.number()) != 0) {
    fail_to("write the file");
  }
  // A link cannot replace a file, so then the new one has a hidden name for an instant.
  if (temporary_path_.empty() && !link_as(path_.c_str())) {
    temporary_path_ = create_temporary(folder_, [&](const char* name) { return link_as(name); });
  }
  if (!temporary_path_.empty() && std::rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    fail_to("replace the file");
  }
  temporary_path_.clear();

  // The file is in place by now, so a folder that cannot be synchronised is no failure.
  if (const Descriptor folder(open(folder_.c_str(), O_RDONLY | O_CLOEXEC)); folder) {
    fsync(folder.number());
  }
}

}  // namespace keyrail::files
