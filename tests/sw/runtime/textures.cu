// Arrays, 3-D copies, textures and surfaces, against CUDA's rules worked out on the host in double precision.
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "check.cuh"

static std::mt19937 generator(1);

// Runs `function(index)` on the GPU for each index, and returns the results.
template <class T, class Function>
__global__ void apply(T *results, Function function) {
  results[threadIdx.x] = function((int)threadIdx.x);
}

template <class T, class Function>
static std::vector<T> on_gpu(unsigned count, Function function) {
  std::vector<T> results(count);
  T *place = nullptr;
  WORKS(cudaMalloc(&place, count * sizeof(T)));
  apply<<<1, count>>>(place, function);
  WORKS(cudaMemcpy(results.data(), place, count * sizeof(T), cudaMemcpyDeviceToHost));
  WORKS(cudaFree(place));
  return results;
}

template <class T>
static cudaArray_t array_of(std::vector<T> texels, cudaExtent extent, unsigned flags = 0,
                            cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaMemcpy3DParms copy = {};
  WORKS(cudaMalloc3DArray(&copy.dstArray, &format, extent, flags));
  copy.extent = make_cudaExtent(extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1));
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), extent.width * sizeof(T), extent.width, copy.extent.height);
  copy.kind = cudaMemcpyHostToDevice;
  WORKS(cudaMemcpy3D(&copy));
  return copy.dstArray;
}

static cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource = {};
  resource.res.array.array = array;
  return resource;
}

static cudaTextureObject_t texture_of(const cudaResourceDesc &resource, const cudaTextureDesc &sampling = {}) {
  cudaTextureObject_t object = 0;
  WORKS(cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
  return object;
}

static std::vector<float> counting(size_t count) {
  std::vector<float> numbers(count);
  for (size_t i = 0; i < count; i++) numbers[i] = (float)i;
  return numbers;
}

constexpr int SIZES[3] = {8, 5, 3};
constexpr float BORDER = -7;

// What the texture holds at a point, found by filtering one axis after another.
static double expected(const std::vector<float> &texels, const cudaTextureDesc &sampling, const float *point, int axis,
                       int start = 0, bool outside = false) {
  if (axis < 0) return outside ? BORDER : texels[start];
  const int size = SIZES[axis], stride = axis == 0 ? 1 : axis == 1 ? SIZES[0] : SIZES[0] * SIZES[1];
  const cudaTextureAddressMode mode = sampling.addressMode[axis];
  auto at = [&](int index) {
    int turn = (index % (2 * size) + 2 * size) % (2 * size), inside = std::clamp(index, 0, size - 1);
    if (sampling.normalizedCoords && mode == cudaAddressModeWrap) inside = turn % size;
    if (sampling.normalizedCoords && mode == cudaAddressModeMirror) inside = std::min(turn, 2 * size - 1 - turn);
    bool leaves = mode == cudaAddressModeBorder && inside != index;
    return expected(texels, sampling, point, axis - 1, start + inside * stride, outside || leaves);
  };
  double place = (double)point[axis] * (sampling.normalizedCoords ? size : 1);
  if (sampling.filterMode == cudaFilterModePoint) return at((int)std::floor(place));
  double below = std::floor(place - 0.5), weight = std::round((place - 0.5 - below) * 256) / 256;
  return (1 - weight) * at((int)below) + weight * at((int)below + 1);
}

// Coordinates are multiples of 1/4096, so that the host's arithmetic and the GPU's round no differently.
static void every_mode_at_random_points(int axes) {
  constexpr int COUNT = 64;
  std::vector<float> texels((size_t)SIZES[0] * SIZES[1] * SIZES[2]);
  for (float &texel : texels) texel = (float)(generator() % 1000);
  cudaArray_t array = array_of(texels, make_cudaExtent(SIZES[0], axes > 1 ? SIZES[1] : 0, axes > 2 ? SIZES[2] : 0));
  for (int choice = 0; choice < 20; choice++) {
    cudaTextureDesc sampling = {};
    sampling.filterMode = (cudaTextureFilterMode)(choice & 1);
    sampling.normalizedCoords = choice >> 1 & 1;
    sampling.borderColor[0] = BORDER;
    struct {
      float at[COUNT][3];
    } points;
    for (int axis = 0; axis < 3; axis++) {
      sampling.addressMode[axis] = (cudaTextureAddressMode)(choice < 16 ? choice / 4 : generator() % 4);
      for (auto &point : points.at) {
        float turns = (float)(generator() % 3 ? generator() % 5120 + 7680 : generator() % 20480) / 4096 - 2;
        point[axis] = turns * (float)(sampling.normalizedCoords ? 1 : SIZES[axis]);
      }
    }
    cudaTextureObject_t object = texture_of(resource_of(array), sampling);
    std::vector<float> found = on_gpu<float>(COUNT, [=] __device__(int i) {
      const float *at = points.at[i];
      return axes == 1   ? tex1D<float>(object, at[0])
             : axes == 2 ? tex2D<float>(object, at[0], at[1])
                         : tex3D<float>(object, at[0], at[1], at[2]);
    });
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
      wrong += !(std::fabs(found[i] - expected(texels, sampling, points.at[i], axes - 1)) < 1e-3);
    if (wrong) fprintf(stderr, "%d axes, choice %d: %d are wrong\n", axes, choice, wrong);
    CHECK(wrong == 0);
    WORKS(cudaDestroyTextureObject(object));
  }
  WORKS(cudaFreeArray(array));
}

static void formats() {
  cudaTextureDesc normalizing = {}, filtering = {};
  normalizing.readMode = cudaReadModeNormalizedFloat;
  filtering.filterMode = cudaFilterModeLinear;
  cudaResourceDesc bytes = resource_of(array_of<char4>({{-128, -127, 0, 127}}, {1, 0, 0}));
  cudaResourceDesc shorts = resource_of(array_of<ushort2>({{65535, 13107}}, {1, 0, 0}));
  cudaResourceDesc halves =
      resource_of(array_of<ushort4>({{0x3e00, 0xfc00, 0x0001, 0xc000}}, {1, 0, 0}, 0, cudaCreateChannelDescHalf4()));
  const cudaTextureObject_t objects[] = {texture_of(bytes, normalizing), texture_of(shorts, normalizing),
                                         texture_of(halves, filtering), texture_of(bytes)};
  auto found = on_gpu<float4>(3, [=] __device__(int i) { return tex1D<float4>(objects[i], 0.5f); });
  CHECK(found[0].x == -1 && found[0].y == -1 && found[0].z == 0 && found[0].w == 1);
  CHECK(found[1].x == 1 && found[1].y == 0.2f && found[1].z == 0);
  CHECK(found[2].x == 1.5f && found[2].y == -INFINITY && found[2].z == 0x1p-24f && found[2].w == -2);
  CHECK(on_gpu<char4>(1, [=] __device__(int) { return tex1D<char4>(objects[3], NAN); })[0].y == -127);
  CHECK(on_gpu<int2>(1, [=] __device__(int) { return tex1D<int2>(objects[3], 1e30f); })[0].x == -128);

  cudaTextureObject_t object = 0;
  cudaResourceDesc integers = resource_of(array_of<int>({1}, {1, 0, 0}));
  cudaChannelFormatDesc three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  cudaArray_t array = nullptr;
  FAILS(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&object, &bytes, &filtering, nullptr));
  FAILS(cudaErrorInvalidNormSetting, cudaCreateTextureObject(&object, &integers, &normalizing, nullptr));
  FAILS(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &three, 4));
  FAILS(cudaErrorInvalidValue, cudaDestroySurfaceObject(objects[0]));
}

static void layers_faces_and_gathering() {
  cudaTextureDesc normalized = {};
  normalized.normalizedCoords = 1;
  auto layered = texture_of(resource_of(array_of(counting(24), {4, 2, 3}, cudaArrayLayered)));
  auto cube = texture_of(resource_of(array_of(counting(24), {2, 2, 6}, cudaArrayCubemap)), normalized);
  CHECK(on_gpu<float>(5, [=] __device__(int i) { return tex2DLayered<float>(layered, 2.9f, 1, i - 1); }) ==
        (std::vector<float>{6, 6, 14, 22, 22}));
  CHECK(on_gpu<float>(6, [=] __device__(int face) {
          float direction[3] = {0.5f, 0.5f, 0.5f};
          direction[face / 2] = face % 2 ? -2 : 2;
          return texCubemap<float>(cube, direction[0], direction[1], direction[2]);
        }) == (std::vector<float>{0, 5, 11, 13, 17, 20}));
  float4 corners = on_gpu<float4>(1, [=] __device__(int) { return tex2Dgather<float4>(layered, 2, 1); })[0];
  CHECK(corners.x == 5 && corners.y == 6 && corners.z == 2 && corners.w == 1);
}

texture<float> linear_reference;
static texture<unsigned char, 2, cudaReadModeNormalizedFloat> pitched_reference;
texture<float> unused_reference;
surface<void, 2> surface_reference;

__global__ void fetch_slowly(float *result, int index) {
  for (long long start = clock64(); clock64() - start < 20000;) {
  }
  *result = tex1Dfetch(linear_reference, index);
}

static void linear_memory_and_references() {
  float *numbers = nullptr, found[3];
  WORKS(cudaMalloc(&numbers, 256 * sizeof(float)));
  WORKS(cudaMemcpy(numbers, counting(256).data(), 256 * sizeof(float), cudaMemcpyHostToDevice));
  cudaResourceDesc resource = {cudaResourceTypeLinear, {}};
  resource.res.linear = {numbers + 128, cudaCreateChannelDesc<float>(), 2 * sizeof(float)};
  auto object = texture_of(resource);
  CHECK(on_gpu<float>(4, [=] __device__(int i) { return tex1Dfetch<float>(object, i - 1); }) ==
        (std::vector<float>{0, 128, 129, 0}));

  // A kernel keeps the binding that it was launched with.
  WORKS(cudaBindTexture(nullptr, unused_reference, numbers));
  WORKS(cudaBindTexture(nullptr, linear_reference, numbers + 128));
  fetch_slowly<<<1, 1>>>(numbers, 3);
  WORKS(cudaBindTexture(nullptr, linear_reference, numbers, 8 * sizeof(float)));
  fetch_slowly<<<1, 1>>>(numbers + 1, 7);
  fetch_slowly<<<1, 1>>>(numbers + 2, 8);
  WORKS(cudaUnbindTexture(linear_reference));
  WORKS(cudaMemcpy(found, numbers, sizeof found, cudaMemcpyDeviceToHost));
  CHECK(found[0] == 131 && found[1] == 7 && found[2] == 0);

  unsigned char *image = nullptr;
  size_t pitch = 0;
  WORKS(cudaMallocPitch(&image, &pitch, 3, 2));
  WORKS(cudaMemset2D(image, pitch, 0, 3, 2));
  WORKS(cudaMemset(image + pitch, 255, 3));
  WORKS(cudaBindTexture2D(nullptr, pitched_reference, image, 3, 2, pitch));
  auto between_rows = [] __device__(int) { return tex2D(pitched_reference, 1, 1.25f); };
  CHECK(on_gpu<float>(1, between_rows)[0] == 1);
  pitched_reference.filterMode = cudaFilterModeLinear;
  CHECK(on_gpu<float>(1, between_rows)[0] == 0.75f);
}

// A box goes from the host to pitched memory, on to an array and back, by a different corner each time.
static void boxes() {
  const cudaExtent whole = {1500 * sizeof(float), 6, 4};
  std::vector<float> source = counting(size_t{1500} * 6 * 4), back(size_t{5} * 4 * 2, -1);
  cudaPitchedPtr memory;
  WORKS(cudaMalloc3D(&memory, whole));
  cudaMemcpy3DParms in = {}, across = {}, out = {};
  in.srcPtr = make_cudaPitchedPtr(source.data(), whole.width, 1500, 6);
  in.dstPtr = across.srcPtr = memory;
  in.kind = across.kind = out.kind = cudaMemcpyDefault;
  in.extent = {1400 * sizeof(float), 6, 4};
  WORKS(cudaMemcpy3D(&in));
  in.srcPos = {1490 * sizeof(float), 0, 0};  // rows that lie pages apart
  in.dstPos = {1400 * sizeof(float), 0, 0};
  in.extent.width = 2 * sizeof(float);
  WORKS(cudaMemcpy3D(&in));
  cudaPitchedPtr inner = memory;
  inner.ptr = (char *)memory.ptr + 1399 * sizeof(float);
  WORKS(cudaMemset3D(inner, 0, {sizeof(float), 3, 4}));
  across.srcPos = {1398 * sizeof(float), 2, 1};
  across.dstArray = out.srcArray = array_of(counting(size_t{6} * 5 * 3), {6, 5, 3});
  across.dstPos = out.srcPos = {2, 1, 1};
  across.extent = out.extent = {4, 3, 2};
  WORKS(cudaMemcpy3DAsync(&across));
  out.dstPtr = make_cudaPitchedPtr(back.data(), 5 * sizeof(float), 5, 4);
  WORKS(cudaMemcpy3D(&out));
  int wrong = 0;
  for (int i = 0; i < (int)back.size(); i++) {
    int x = i % 5, y = i / 5 % 4, z = i / 20, row = ((z + 1) * 6 + y + 2) * 1500;
    wrong += back[i] != (float)(x == 4 || y == 3 ? -1 : x == 1 && y == 0 ? 0 : row + x + (x < 2 ? 1398 : 1488));
  }
  CHECK(wrong == 0);
  out.srcPos.x = 3;
  FAILS(cudaErrorInvalidValue, cudaMemcpy3D(&out));
}

static void surfaces() {
  cudaArray_t array = array_of(counting(6), {3, 2, 0}, cudaArraySurfaceLoadStore);
  cudaResourceDesc resource = resource_of(array);
  cudaSurfaceObject_t object = 0;
  WORKS(cudaCreateSurfaceObject(&object, &resource));
  WORKS(cudaBindSurfaceToArray(surface_reference, array));
  auto found = on_gpu<float2>(1, [=] __device__(int) {
    surf2Dwrite(50.0f, object, 4, 1);
    surf2Dwrite(60.0f, object, 12, 0, cudaBoundaryModeZero);
    surf2Dwrite(70.0f, surface_reference, -4, 0, cudaBoundaryModeClamp);
    return make_float2(surf2Dread<float>(object, 400, 9, cudaBoundaryModeClamp),
                       surf2Dread<float>(surface_reference, 0, 2, cudaBoundaryModeZero));
  });
  CHECK(found[0].x == 5 && found[0].y == 0);
  std::vector<float> texels(6);
  WORKS(cudaMemcpy2DFromArray(texels.data(), 12, array, 0, 0, 12, 2, cudaMemcpyDeviceToHost));
  CHECK(texels == (std::vector<float>{70, 1, 2, 3, 50, 5}));
  FAILS(cudaErrorInvalidValue, cudaMemcpyFromArray(texels.data(), array, 4, 0, 24, cudaMemcpyDeviceToHost));

  float *result = nullptr;
  WORKS(cudaMalloc(&result, sizeof *result));
  apply<<<1, 1>>>(result, [=] __device__(int) { return surf2Dread<float>(object, 12, 0); });
  FAILS(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  WORKS(cudaDeviceReset());
  FAILS(cudaErrorInvalidResourceHandle, cudaFreeArray(array));
}

int main() {
  for (int axes = 1; axes <= 3; axes++) every_mode_at_random_points(axes);
  formats();
  layers_faces_and_gathering();
  linear_memory_and_references();
  boxes();
  surfaces();
  return failures != 0;
}
