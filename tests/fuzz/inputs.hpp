// Where inputs come from, and the forms in which they reach a parser.
#pragma once

#include "files/bytes.hpp"
#include "target.hpp"

namespace keyrail::fuzz {

/// The files at any depth in a folder of the source tree whose names end so. Sorted.
Strings paths_in(std::string_view folder, std::string_view ending);
/// Their contents, without those of more than `max_size` bytes.
Strings contents_in(std::string_view folder, std::string_view ending, size_t max_size = 8192);
Strings split(std::string_view all, char separator);

/// A copy on the heap, where AddressSanitizer sees a read past its end. It does not in a mapping.
files::Bytes bytes_of(std::string_view content);
/// The path of a file in memory, which holds `content` until the next call.
std::string file_of(std::string_view content);

/// The members of an archive, unpacked: each is a line "--- NAME" and its content. So a mutation
/// breaks no checksum or offset, and people can read the input.
struct Member {
  std::string name;
  std::string content;
};
std::vector<Member> split_members(std::string_view input);
std::string join_members(const std::vector<Member>& members);
/// Empty if there is none of that name.
std::string_view content_named(const std::vector<Member>& members, std::string_view name);

/// A safetensors file, in the two parts that follow its length.
struct SafetensorsParts {
  static SafetensorsParts of(std::string_view file);
  std::string joined() const;

  std::string header;
  std::string elements;
};

}  // namespace keyrail::fuzz
