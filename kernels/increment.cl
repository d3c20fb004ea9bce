// The pipeline supplies the type T and the constant SIZE.
__kernel void increment(__global T* counters) {
  for (size_t i = get_global_id(0); i < SIZE; i += get_global_size(0)) counters[i] += 1;
}
