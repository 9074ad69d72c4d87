// The running sums of each stretch of each row. `totals` are those at the end of each stretch.
kernel void scan(long count, global Number* out, global const Number* totals, long stretches,
                 global const void* rows, long dtype, long length) {
  const long item = get_global_id(0);
  if (item >= count) {
    return;
  }
  const long row = item / stretches * length;
  const long begin = row + item % stretches * STRETCH;
  const long end = min(begin + STRETCH, row + length);

  Wrapping sum = begin == row ? 0 : totals[item - 1];
  for (long at = begin; at < end; ++at) {
    sum += load(rows, dtype, at);
    out[at] = sum;
  }
}
