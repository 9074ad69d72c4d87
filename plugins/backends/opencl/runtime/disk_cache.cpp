// An entry is a file named by the hash of its key. It holds the key, a NUL, the binary and the hash
// of the binary: a driver that is given a damaged one may crash.
#include "runtime/disk_cache.hpp"

#include <keyrail/error.hpp>

#include <unistd.h>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <fstream>

namespace keyrail::opencl {
namespace {

namespace fs = std::filesystem;

constexpr size_t hash_length = 16;
constexpr uintmax_t max_entry_bytes = uintmax_t{256} << 20;

// 64-bit FNV-1a, in hexadecimal.
std::string hash_of(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  std::string digits(hash_length, '0');
  std::snprintf(digits.data(), hash_length + 1, "%016" PRIx64, hash);
  return digits;
}

// A relative path does not count, since it would put code in the working directory.
std::string find_folder() {
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", ""), {"HOME", "/.cache"}}) {
    if (const char* const base = api().setting(variable); base != nullptr && base[0] == '/') {
      return text(base, below, "/keyrail/opencl");
    }
  }
  return "";
}

// Empty for anything but a regular file of a likely size.
std::string content_of(const std::string& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || size > max_entry_bytes) {
    return "";
  }
  std::string content(size, '\0');
  std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content));
  return content;
}

std::error_code replace_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  if (fs::create_directories(path.parent_path(), error); error) {
    return error;
  }
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) {
    return {errno, std::generic_category()};
  }
  close(descriptor);
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  if (!file || std::rename(draft.c_str(), path.c_str()) != 0) {
    error = {errno, std::generic_category()};
    std::remove(draft.c_str());
  }
  return error;
}

}  // namespace

DiskCache::DiskCache() : folder_(find_folder()), is_writable_(!folder_.empty()) {}

std::optional<std::string> DiskCache::read(const std::string& key) const {
  const std::string entry = folder_.empty() ? "" : content_of(folder_ + '/' + hash_of(key));
  const std::string head = key + '\0';
  if (entry.size() <= head.size() + hash_length || !entry.starts_with(head)) {
    return std::nullopt;
  }
  std::string binary = entry.substr(head.size(), entry.size() - head.size() - hash_length);
  if (!entry.ends_with(hash_of(binary))) {
    return std::nullopt;
  }
  return binary;
}

void DiskCache::write(const std::string& key, const std::string& binary) {
  const std::error_code error =
      replace_file(folder_ + '/' + hash_of(key), key + '\0' + binary + hash_of(binary));
  if (error) {
    is_writable_ = false;
    warn("cannot keep compiled OpenCL programs in ", printable(folder_), ": ", error.message(),
         ". They will be compiled at each start; XDG_CACHE_HOME chooses another place");
  }
}

}  // namespace keyrail::opencl
