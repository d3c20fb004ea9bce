// One D2Q9 step on a periodic grid. `f` holds a plane of populations for each direction q, which moves by
// (cx[q], cy[q]). Each cell gathers what streams into it, and relaxes that towards equilibrium.
__kernel void stream_and_collide(__global const float* f, __global float* next, __global float2* velocity,
                                 __constant int* cx, __constant int* cy, __constant float* weight, float tau) {
  const int x = get_global_id(0), width = get_global_size(0);
  const int y = get_global_id(1), height = get_global_size(1);
  float arriving[9];
  float density = 0;
  float2 momentum = 0;
  for (int q = 0; q < 9; ++q) {
    const int from_x = (x - cx[q] + width) % width;
    const int from_y = (y - cy[q] + height) % height;
    arriving[q] = f[(q * height + from_y) * width + from_x];
    density += arriving[q];
    momentum += arriving[q] * (float2)(cx[q], cy[q]);
  }
  const float2 u = momentum / density;
  for (int q = 0; q < 9; ++q) {
    const float along = cx[q] * u.x + cy[q] * u.y;
    const float equilibrium = weight[q] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * dot(u, u));
    next[(q * height + y) * width + x] = arriving[q] + (equilibrium - arriving[q]) / tau;
  }
  velocity[y * width + x] = u;
}
