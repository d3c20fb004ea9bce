// A 3 x 3 binomial blur in integers, rounded to nearest. The sampler decides what lies past an edge.
__kernel void blur(read_only image2d_t sharp, write_only image2d_t blurred, sampler_t edges) {
  const int2 centre = (int2)(get_global_id(0), get_global_id(1));
  uint4 sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const uint weight = (2 - abs(dx)) * (2 - abs(dy));
      sum += weight * read_imageui(sharp, edges, centre + (int2)(dx, dy));
    }
  }
  write_imageui(blurred, centre, (sum + 8) / 16);
}
