// Helpers for an array whose ends are joined, with one work-item a cell.

int wrap(int i) {
  const int cells = get_global_size(0);
  return (i % cells + cells) % cells;
}

float neighbour(__global const float* ring, int distance) {
  return ring[wrap((int)get_global_id(0) + distance)];
}
