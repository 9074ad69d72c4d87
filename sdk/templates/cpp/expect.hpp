// What test.cpp is written with. The first check that fails ends the program.
#pragma once

#include <keyrail/keyrail.hpp>

#include <cstdio>
#include <cstdlib>

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline void expect(bool holds, const char* condition, const char* file, int line) {
  if (!holds) {
    std::fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    std::exit(1);
  }
}

/// Whether a tensor, on any device, has just these elements.
inline bool holds(const keyrail::Tensor& tensor, const std::vector<float>& elements) {
  return tensor.to_vector<float>() == elements;
}

/// The message of the error that `body` throws, or nothing.
template <class Body>
std::string error_of(const Body& body) {
  try {
    body();
  } catch (const keyrail::Error& error) {
    return error.message();
  }
  return "";
}
