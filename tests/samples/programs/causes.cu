// Kernels that the diagnosis rules were not written for. Each runs five times, in an NVTX range
// named after the cause that it should show, or under `healthy`.
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>
#include <cstdio>

__device__ long at() { return blockIdx.x * (long)blockDim.x + threadIdx.x; }

struct Particle { float x, y, z, vx, vy, vz, mass, charge; };
__global__ void drift(Particle* p) { p[at()].x += p[at()].vx; }

// Each thread walks its own 8 consecutive words: 8-way conflicts.
__global__ void window_sums(float* out) {
  __shared__ volatile float row[2048];
  for (int n = threadIdx.x; n < 2048; n += 256) row[n] = n;
  __syncthreads();
  float sum = 0;
  for (int n = 0; n < 256; n++) sum += row[threadIdx.x * 8 + n % 8];
  out[at()] = sum;
}

// 96 live values in 32 registers.
__global__ void __launch_bounds__(1024, 2) many_values(float* out, float k) {
  float v[96];
#pragma unroll
  for (int n = 0; n < 96; n++) v[n] = threadIdx.x + n;
#pragma unroll 1
  for (int step = 0; step < 8; step++) {
#pragma unroll
    for (int n = 0; n < 96; n++) v[n] = v[n] * k + v[(n + 41) % 96];
  }
  float sum = 0;
#pragma unroll
  for (int n = 0; n < 96; n++) sum += v[n];
  out[at()] = sum;
}

__global__ void collatz(unsigned* out) {
  unsigned n = at() * 7 + 1, steps = 0;
  while (n != 1 && steps < 1000) { n = n & 1 ? 3 * n + 1 : n / 2; steps++; }
  out[at()] = steps;
}

__global__ void total(float* sum, const float* in) { atomicAdd(sum, in[at()]); }

__device__ float iterate(float v, int steps) {
  for (int n = 0; n < steps; n++) v = v * 0.999f + 1.0f;
  return v;
}
__global__ void few_rows(float* out) { out[at()] = iterate(threadIdx.x, 20000); }
__global__ void one_block_more(float* out) { out[at()] = iterate(threadIdx.x, 20000); }

// Dependent loads, with so much shared memory that one small block fills an SM.
__global__ void chase(unsigned* out, const unsigned* next) {
  unsigned place = at();
  for (int n = 0; n < 32; n++) place = (next[place] + place + 1048576) % 67108864;
  out[at()] = place;
}

__global__ void double_literals(float* out) {
  float v = threadIdx.x;
  for (int n = 0; n < 64; n++) v = (v * 0.999 + 1.0) / 1.001 + sqrt(2.0 + v);
  out[at()] = v;
}

// One sector of each 64-byte line.
__global__ void every_other_sector(float* out, const float* in) { out[at()] = in[at() / 8 * 16 + at() % 8]; }

__global__ void copy(float4* out, const float4* in) { out[at()] = in[at()]; }
__global__ void scale_by_table(float* out, const float* in, const float* table) { out[at()] = in[at()] * table[blockIdx.x]; }
__global__ void stencil(float* out, const float* in) { out[at()] = in[at()] + in[at() + 1] + in[at() + 2]; }

// Exactly 512 two-wide FMAs a thread.
__global__ void halves(__half2* out, __half2 k) {
  __half2 a = out[at()], b = out[at() + 1];
  for (int n = 0; n < 256; n++) { a = __hfma2(a, k, b); b = __hfma2(b, k, a); }
  out[at()] = b;
}

#define RUN(range, ...) { nvtxRangePushA(range); __VA_ARGS__; cudaDeviceSynchronize(); nvtxRangePop(); }

int main() {
  float *a, *b;
  for (float** p : {&a, &b}) { cudaMalloc(p, 1L << 29); cudaMemset(*p, 0, 1L << 29); }
  int sms;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  cudaFuncSetAttribute(chase, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
  for (int repeat = 0; repeat < 5; repeat++) {
    RUN("uncoalesced_access", drift<<<32768, 256>>>((Particle*)a));
    RUN("bank_conflicts", window_sums<<<8192, 256>>>(a));
    RUN("local_memory", many_values<<<2112, 1024>>>(a, 0.5f));
    RUN("divergence", collatz<<<16384, 256>>>((unsigned*)a));
    RUN("atomic_contention", total<<<4096, 256>>>(a, b));
    RUN("small_grid", few_rows<<<24, 512>>>(a));
    RUN("tail_wave", one_block_more<<<2 * sms + 1, 1024>>>(a));
    RUN("low_occupancy", chase<<<8192, 64, 200000>>>((unsigned*)a, (unsigned*)b));
    RUN("fp64_heavy", double_literals<<<8192, 256>>>(a));
    RUN("intensity_inversion", every_other_sector<<<131072, 256>>>(a, b));
    RUN("healthy", copy<<<65536, 256>>>((float4*)a, (float4*)b));
    RUN("healthy", scale_by_table<<<131072, 256>>>(a, b, b));
    RUN("healthy", stencil<<<131072, 256>>>(a, b));
    RUN("healthy", halves<<<8192, 256>>>((__half2*)a, __float2half2_rn(0.5f)));
  }
  cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status));
  return status != cudaSuccess;
}
