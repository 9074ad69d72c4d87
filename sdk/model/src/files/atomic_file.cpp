#include "atomic_file.hpp"

#include "bytes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <array>
#include <climits>
#include <cstdio>
#include <optional>

namespace keyrail::files {
namespace {

constexpr mode_t default_permissions = 0666;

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

// Those of the file at `path`, if there is one. Fails if it should not be replaced.
std::optional<mode_t> permissions_to_keep(const std::string& path) {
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
  return status.st_mode & ACCESSPERMS;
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

AtomicFile::AtomicFile(const std::string& path)
    : path_(link_target(path)), folder_(folder_of(path_)) {
  const std::optional<mode_t> kept = permissions_to_keep(path);
  const mode_t permissions = kept.value_or(default_permissions);

  file_ = Descriptor(open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions));
  if (!file_ || access(proc_path(file_).c_str(), F_OK) != 0) {
    temporary_path_ = create_temporary(folder_, [&](const char* name) {
      const int number = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions);
      if (number >= 0) {
        file_ = Descriptor(number);
      }
      return number >= 0;
    });
  }
  if (kept) {
    // Undoes the umask. It fails only on a file system that has no permissions to keep.
    fchmod(file_.number(), *kept);
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) {
    unlink(temporary_path_.c_str());
  }
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      fail_to("write the file");
    }
  }
}

void AtomicFile::write_elements(const Tensor& tensor) {
  if (tensor.numel() == 0) {
    return;
  }
  const Tensor flat = tensor.to(Device()).contiguous();
  tensor.device().synchronize();
  if (!flat.storage()) {
    fail(ErrorKind::unsupported, "cannot write a wrapper tensor, which has no elements of its own");
  }
  Bytes elements(flat.bytes(), flat.nbytes(), nullptr);
  if (flat.dtype() == DType::boolean) {
    elements = elements.copy();
    normalize_bools(elements.data(), elements.size());
  }
  write(elements.text());
}

void AtomicFile::commit() {
  if (fsync(file_.number()) != 0) {
    fail_to("write the file");
  }
  if (temporary_path_.empty()) {
    const std::string unnamed = proc_path(file_);
    temporary_path_ = create_temporary(folder_, [&](const char* name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    fail_to("replace the file");
  }
  temporary_path_.clear();

  // The file is in place by now, so a folder that cannot be synchronised is no failure.
  if (const Descriptor folder(open(folder_.c_str(), O_RDONLY | O_CLOEXEC)); folder) {
    fsync(folder.number());
  }
}

}  // namespace keyrail::files
