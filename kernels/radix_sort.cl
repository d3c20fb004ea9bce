// One pass of a stable radix sort, by the four bits at `shift`. Each work-item owns a run of CHUNK keys, and
// `places` has a row for each digit and a column for each work-item.
size_t place_of(uint key, int shift) { return (key >> shift & 15) * get_global_size(0) + get_global_id(0); }

__kernel void count_digits(__global const uint* keys, __global int* places, int shift, int n) {
  const int first = get_global_id(0) * CHUNK;
  for (int k = first; k < min(first + CHUNK, n); ++k) ++places[place_of(keys[k], shift)];
}

// Turns the counts into the place of each run's first key with each digit.
__kernel void find_places(__global int* places, int count) {
  for (int k = 0, total = 0; k < count; ++k) {
    const int own = places[k];
    places[k] = total;
    total += own;
  }
}

__kernel void scatter(__global const uint* keys, __global const int* order, __global int* places,
                      __global uint* next_keys, __global int* next_order, int shift, int n) {
  const int first = get_global_id(0) * CHUNK;
  for (int k = first; k < min(first + CHUNK, n); ++k) {
    const int to = places[place_of(keys[k], shift)]++;
    next_keys[to] = keys[k];
    next_order[to] = order[k];
  }
}
