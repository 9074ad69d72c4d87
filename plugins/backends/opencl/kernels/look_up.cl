// Reads or writes the elements of a table that offsets lead to.
kernel void look_up(long count, struct Walk walk, global void* values, global void* table,
                    global const long* offsets, long dtype, long writes) {
  if (get_global_id(0) >= count) {
    return;
  }
  const long4 at = locate(&walk, get_global_id(0));
  const long offset = offsets[at.s2];
  if (!writes) {
    store(values, dtype, at.s0, offset < 0 ? 0 : load(table, dtype, at.s1 + offset));
  } else if (offset >= 0) {
    store(table, dtype, at.s1 + offset, load(values, dtype, at.s0));
  }
}
