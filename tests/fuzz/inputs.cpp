#include "inputs.hpp"

#include "support/scratch_folder.hpp"

#include <keyrail/error.hpp>

#include <sys/mman.h>
#include <unistd.h>
#include <cstring>

namespace keyrail::fuzz {
namespace {

constexpr std::string_view member_mark = "\n--- ";

std::string_view take_until(std::string_view& rest, std::string_view end) {
  const std::string_view taken = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(taken.size() + end.size(), rest.size()));
  return taken;
}

}  // namespace

Strings paths_in(std::string_view folder, std::string_view ending) {
  Strings paths;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(text(KEYRAIL_SOURCES, "/", folder))) {
    if (entry.is_regular_file() && entry.path().string().ends_with(ending)) {
      paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

Strings contents_in(std::string_view folder, std::string_view ending, size_t max_size) {
  Strings contents;
  for (const std::string& path : paths_in(folder, ending)) {
    if (std::filesystem::file_size(path) <= max_size) {
      contents.push_back(content_of(path));
    }
  }
  return contents;
}

Strings split(std::string_view all, char separator) {
  Strings pieces;
  while (!all.empty()) {
    pieces.emplace_back(take_until(all, {&separator, 1}));
  }
  return pieces;
}

files::Bytes bytes_of(std::string_view content) {
  files::Bytes bytes = files::Bytes::allocate(content.size());
  content.copy(reinterpret_cast<char*>(bytes.data()), content.size());
  return bytes;
}

std::string file_of(std::string_view content) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  if (pwrite(file, content.data(), content.size(), 0) != std::ssize(content) ||
      ftruncate(file, std::ssize(content)) != 0) {
    report_finding("the input cannot be written to a file in memory");
  }
  return text("/proc/self/fd/", file);
}

std::vector<Member> split_members(std::string_view input) {
  std::vector<Member> members;
  take_until(input, member_mark.substr(1));
  while (!input.empty()) {
    const std::string_view name = take_until(input, "\n");
    members.push_back({std::string(name), std::string(take_until(input, member_mark))});
  }
  return members;
}

std::string join_members(const std::vector<Member>& members) {
  std::string joined;
  for (const Member& member : members) {
    joined += text(member_mark.substr(joined.empty() ? 1 : 0), member.name, "\n", member.content);
  }
  return joined;
}

std::string_view content_named(const std::vector<Member>& members, std::string_view name) {
  const auto found = std::ranges::find(members, name, &Member::name);
  return found != members.end() ? found->content : std::string_view();
}

SafetensorsParts SafetensorsParts::of(std::string_view file) {
  uint64_t length = 0;
  file.remove_prefix(file.copy(reinterpret_cast<char*>(&length), sizeof(length)));
  const std::string_view header = file.substr(0, length);
  return {std::string(header), std::string(file.substr(header.size()))};
}

std::string SafetensorsParts::joined() const {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header + elements;
}

}  // namespace keyrail::fuzz
