// One column of the result of `nonzero`. `counts` are the running counts of nonzero elements.
kernel void coordinates(long count, global long* out, global const long* counts, long rank,
                        long dim, long size, long stride) {
  const long item = get_global_id(0);
  if (item >= count) {
    return;
  }
  const long before = item == 0 ? 0 : counts[item - 1];
  if (counts[item] > before) {
    out[before * rank + dim] = item / stride % size;
  }
}
