// Checks each index, and adds how far it leads into a table. A bad one leaves an offset of -1.
kernel void add_offsets(long count, struct Walk walk, global long* offsets,
                        global const long* indices, long lowest, long dim, long size, long stride,
                        global struct Fault* fault, long op) {
  if (get_global_id(0) >= count) {
    return;
  }
  const long4 at = locate(&walk, get_global_id(0));
  const long index = indices[at.s1];
  if (index < lowest || index >= size) {
    report(fault, (struct Fault){FAULT_INDEX, dim, index, size, op});
    offsets[at.s0] = -1;
  } else if (offsets[at.s0] >= 0) {
    offsets[at.s0] += (index < 0 ? index + size : index) * stride;
  }
}
