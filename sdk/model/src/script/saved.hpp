// A program and its state as one safetensors file. docs/formats.md describes it. No error names the
// file: the caller adds that.
#pragma once

#include "files/bytes.hpp"
#include "program.hpp"

#include <keyrail/tensor_files.hpp>

namespace keyrail::script {

/// Keys of the file's metadata.
inline constexpr std::string_view format_key = "keyrail.format";
inline constexpr std::string_view program_key = "keyrail.program";
inline constexpr std::string_view format_version = "1";

/// In the order of Class::Kind, and of Field::Role.
inline constexpr std::string_view class_kind_names[] = {"class", "module", "NamedTuple", "Enum",
                                                        "interface"};
inline constexpr std::string_view role_names[] = {"attribute", "parameter", "buffer"};

/// Replaces the file atomically. Holds the procedures that the entries can reach. Refuses a bundle
/// that could not be loaded again.
void save_bundle(const Bundle& bundle, const std::string& path);

/// Whether it is a safetensors file with a program.
bool holds_bundle(const files::Bytes& file);
bool holds_bundle(const std::string& path);

/// From the text of a program, and the tensors that it names.
Bundle read_bundle(std::string_view program, const FileTensors& tensors);

/// Its modules are named, and its tensors are on the host, in the file's own memory.
Bundle load_bundle(const files::Bytes& file);
Bundle load_bundle(const std::string& path);

}  // namespace keyrail::script
