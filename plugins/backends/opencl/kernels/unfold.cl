// Writes out the windows of a convolution, from position `first` of the walk. That gives the offset
// of an image's channel, and three coordinates in it.
kernel void unfold(long count, struct Walk walk, long first, global Number* out,
                   global const void* images, long dtype, struct Volume volume) {
  const long item = get_global_id(0);
  if (item >= count) {
    return;
  }
  const long4 at = locate(&walk, first + item);
  const long3 spreads = vload3(0, volume.spreads);
  const long3 place = all(spreads == 1) ? at.s123 : at.s123 / spreads;
  const long3 steps = place * vload3(0, volume.strides);
  const bool is_inside =
      all(place >= 0 && place < vload3(0, volume.sizes) && place * spreads == at.s123);
  out[item] = is_inside ? load(images, dtype, at.s0 + steps.x + steps.y + steps.z) : 0;
}
