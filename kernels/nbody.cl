typedef struct {
  float3 position;
  float3 velocity;
  float mass;
} Body;

// Gravity, with G = 1. It reads positions and writes velocities, so the items do not race.
__kernel void kick(__global Body* bodies, float dt) {
  const size_t me = get_global_id(0);
  float3 pull = 0;
  for (size_t other = 0; other < get_global_size(0); ++other) {
    if (other == me) continue;
    const float3 apart = bodies[other].position - bodies[me].position;
    const float nearness = rsqrt(dot(apart, apart));
    pull += bodies[other].mass * nearness * nearness * nearness * apart;
  }
  bodies[me].velocity += dt * pull;
}

__kernel void drift(__global Body* bodies, float dt) {
  const size_t me = get_global_id(0);
  bodies[me].position += dt * bodies[me].velocity;
}
