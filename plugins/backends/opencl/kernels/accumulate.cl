// Adds values to the elements of a table that offsets lead to. Only the `steps` of one lane can
// meet at an element, and one work-item takes them in order, so nothing needs to be atomic.
kernel void accumulate(long count, struct Walk lanes, struct Walk steps, global const void* values,
                       global void* table, global const long* offsets, long dtype) {
  if (get_global_id(0) >= count) {
    return;
  }
  const long4 lane = locate(&lanes, get_global_id(0));
  for (long step = 0; step < steps.count; ++step) {
    const long4 at = lane + locate(&steps, step);
    if (offsets[at.s2] >= 0) {
      const long target = at.s1 + offsets[at.s2];
      const Wrapping term = load(values, dtype, at.s0);
      store(table, dtype, target, load(table, dtype, target) + term);
    }
  }
}
