#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <cstdio>
__global__ void work(float* x, int n) { int i = blockIdx.x * 256 + threadIdx.x; if (i < n) x[i] += 1; }
__global__ void ncclFake(float* x) { x[0] = 1; }
int main() {
  float *x, *m; int N = 1 << 24; cudaMalloc(&x, 4 * N); cudaMallocManaged(&m, 4 * N);
  work<<<1, 256>>>(x, 256);
  for (int w = 0; w < 2; w++) {
    cudaProfilerStart(); nvtxRangePushA(w ? "late" : "early");
    for (int i = 0; i < 6; i++) work<<<10 + i % 2, 256>>>(x, 256);
    ncclFake<<<1, 1>>>(x);
    if (w) for (int r = 0; r < 3; r++) { for (int i = 0; i < N; i++) m[i] = i; work<<<N / 256, 256>>>(m, N); cudaDeviceSynchronize(); }
    cudaDeviceSynchronize(); nvtxRangePop(); cudaProfilerStop();
    work<<<2, 256>>>(x, 256); cudaDeviceSynchronize();
  }
}
