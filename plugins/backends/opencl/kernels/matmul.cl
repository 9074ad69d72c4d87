// A batch of matrix products. A work-item keeps a tile of sums in registers, so that each number
// that it loads is used TILE times.
kernel void matmul(long count, long rows, long columns, long depth,
                   global Wrapping* out, struct Matrices out_at,
                   global const Wrapping* left, struct Matrices left_at,
                   global const Wrapping* right, struct Matrices right_at) {
  const long item = get_global_id(0);
  if (item >= count) {
    return;
  }
  const long down = (rows + TILE - 1) / TILE;
  const long across = (columns + TILE - 1) / TILE;
  const long top = item % down * TILE;
  const long side = item / down % across * TILE;
  const long batch = item / down / across;

  // Past an edge, a tile repeats the last row or column.
  long a[TILE];
  long b[TILE];
  Wrapping8 sums[TILE];
#pragma unroll
  for (int i = 0; i < TILE; ++i) {
    a[i] = min(top + i, rows - 1) * left_at.row_stride;
    b[i] = min(side + i, columns - 1) * right_at.column_stride;
    sums[i] = 0;
  }

  left += left_at.offset + batch * left_at.batch_stride;
  right += right_at.offset + batch * right_at.batch_stride;
  for (long k = 0; k < depth; ++k, left += left_at.column_stride, right += right_at.row_stride) {
    const Wrapping8 factors = (Wrapping8)(right[b[0]], right[b[1]], right[b[2]], right[b[3]],
                                          right[b[4]], right[b[5]], right[b[6]], right[b[7]]);
#pragma unroll
    for (int i = 0; i < TILE; ++i) {
      sums[i] += left[a[i]] * factors;
    }
  }

  Wrapping tile[TILE][TILE];
#pragma unroll
  for (int i = 0; i < TILE; ++i) {
    vstore8(sums[i], 0, tile[i]);
  }
  out += out_at.offset + batch * out_at.batch_stride;
  for (long row = top; row < min(top + TILE, rows); ++row) {
    for (long column = side; column < min(side + TILE, columns); ++column) {
      out[row * out_at.row_stride + column * out_at.column_stride] = tile[row - top][column - side];
    }
  }
}
