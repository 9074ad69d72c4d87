// A program and its state as one safetensors file. docs/formats.md describes it.
#pragma once

#include "program.hpp"

namespace keyrail::script {

/// Replaces the file atomically. Holds the procedures that the entries can reach.
void save_bundle(const Bundle& bundle, const std::string& path);

/// Whether it is a safetensors file with a program.
bool holds_bundle(const std::string& path);

/// Its modules are named, and its tensors are on the host, mapped from the file.
Bundle load_bundle(const std::string& path);

}  // namespace keyrail::script
