// The examples' device code, which `gpuvp cc --kernel-image` turns into a file for a host to load.

__global__ void scale(int *numbers, int factor) { numbers[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }
