// Puts a tensor among guard bytes. Every float that can be read from them is a NaN, and every index
// is out of range, so a stray read shows in the result.
#pragma once

#include "cases/random.hpp"
#include "cases/variation.hpp"

#include <keyrail/tensor.hpp>

namespace keyrail::conform {

/// A host tensor with these elements. An expanded one keeps only the last of each line.
Tensor lay_out(const Tensor& elements, Layout layout, Random& random);

/// A host tensor for a kernel to fill, which until then holds guard bytes too. They differ from an
/// input's, or a loop that ran over both would write back what was there.
Tensor blank_like(const Tensor& declared, Layout layout, Random& random);

/// Whether the element at a position in `flat_elements(tensor)` still holds those bytes.
bool is_blank(const Tensor& tensor, int64_t position);

/// The first byte that differs between a tensor's host storage and a later copy of it, in words.
/// Empty if there is none. With `is_written`, the tensor's own elements may differ.
std::string stray_write(const Tensor& before, const Storage& after, bool is_written);

}  // namespace keyrail::conform
