// T is float or a vector of floats.
__kernel void add_scalar(__global T* values, float amount) {
  values[get_global_id(0)] += amount;
}
