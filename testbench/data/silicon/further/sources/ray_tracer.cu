// A recursive ray tracer over spheres in constant memory.
// case: grid=1 block=64 in=f32 out=f32:192 rtol=2e-3 atol=1e-4 builds=nvcc,debug,fast
#include "common.cuh"

struct Vector {
  float x, y, z;
  __device__ Vector operator+(Vector o) const { return {x + o.x, y + o.y, z + o.z}; }
  __device__ Vector operator*(float s) const { return {x * s, y * s, z * s}; }
  __device__ float dot(Vector o) const { return x * o.x + y * o.y + z * o.z; }
  __device__ Vector unit() const { return *this * (1 / sqrtf(dot(*this))); }
};
struct Sphere { Vector centre; float radius; Vector colour; };
__constant__ Sphere spheres[3] = {{{0, 0, 5}, 1.5f, {1, 0.2f, 0}}, {{2, 1, 3}, 1, {0, 1, 0.5f}}, {{0, -21, 4}, 19, {0.3f, 0.3f, 1}}};

__device__ __noinline__ Vector trace(Vector from, Vector way, int bounces) {
  const Sphere* hit = nullptr;
  float nearest = 1e9f;
  for (const Sphere& sphere : spheres) {
    Vector to = sphere.centre + from * -1;
    float along = to.dot(way), inside = along * along - to.dot(to) + sphere.radius * sphere.radius;
    float distance = along - sqrtf(inside);
    if (distance > 1e-2f && distance < nearest) nearest = distance, hit = &sphere;
  }
  if (!hit) return {0.1f, 0.2f, fmaxf(way.y, 0)};
  if (bounces == 0) return hit->colour;
  Vector at = from + way * nearest, normal = (at + hit->centre * -1).unit();
  return hit->colour * 0.5f + trace(at, way + normal * (-2 * way.dot(normal)), bounces - 1) * 0.5f;
}

KERNEL run(const float* in, Vector* out) { out[INDEX] = trace({0, 0, 0}, Vector{in[INDEX], in[INDEX + 64], 1.2f}.unit(), 2); }
