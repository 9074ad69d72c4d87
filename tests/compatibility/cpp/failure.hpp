#pragma once

#include <keyrail/error.hpp>

#include <optional>

/// The kind of the Error that `body` throws. Its wording is not promised.
template <class Body>
std::optional<keyrail::ErrorKind> failure_of(const Body& body) {
  try {
    body();
  } catch (const keyrail::Error& error) {
    return error.kind();
  }
  return std::nullopt;
}
