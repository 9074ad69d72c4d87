// Products of float64 and integers, in blocks that stay in the cache.
#include <algorithm>

#include "dense/product.hpp"
#include "engines/elements.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

constexpr int64_t block_rows = 32;
constexpr int64_t block_columns = 32;
constexpr int64_t block_depth = 64;

template <class T>
void multiply_block(const MatrixProduct<T>& product, int64_t first_row, int64_t first_column) {
  using Sum = decltype(wrapping(T()));
  const int64_t rows = std::min(block_rows, product.rows - first_row);
  const int64_t columns = std::min(block_columns, product.columns - first_column);
  Sum sums[block_rows][block_columns] = {};
  // Rows of a fixed length let the compiler use vectors.
  Sum right[block_depth][block_columns] = {};

  for (int64_t start = 0; start < product.depth; start += block_depth) {
    const int64_t depth = std::min(block_depth, product.depth - start);
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t j = 0; j < columns; ++j) {
        right[k][j] = product.right.at(start + k, first_column + j);
      }
    }
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t k = 0; k < depth; ++k) {
        const Sum left = product.left.at(first_row + i, start + k);
        for (int64_t j = 0; j < block_columns; ++j) {
          sums[i][j] += left * right[k][j];
        }
      }
    }
  }

  const auto out = product.out.from(0, first_row, first_column);
  const auto addend = product.addend.from(0, first_row, first_column);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      const Sum scaled = static_cast<Sum>(product.alpha) * sums[i][j];
      out.at(i, j) = addend.data != nullptr ? scaled + addend.at(i, j) : scaled;
    }
  }
}

template <class T>
void multiply_in_blocks(const Call& call, const MatrixProduct<T>& product) {
  const int64_t across = divide_up(product.columns, block_columns);
  const int64_t blocks = across * divide_up(product.rows, block_rows);
  const int64_t work = std::min(block_rows, product.rows) * block_columns * product.depth;
  parallel_for(call, product.batches * blocks, grain_for(work), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      multiply_block(product.batch(i / blocks), i % blocks / across * block_rows,
                     i % across * block_columns);
    }
  });
}

}  // namespace

void multiply(const Call& call, const MatrixProduct<double>& product) {
  multiply_in_blocks(call, product);
}

void multiply(const Call& call, const MatrixProduct<int64_t>& product) {
  multiply_in_blocks(call, product);
}

}  // namespace keyrail::cpu
