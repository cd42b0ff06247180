// Copies the same bytes back by the route that its argument names. With WRONG set, a variant changes one.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <string>
#include <thread>
#include <vector>

#define OK(call) ((call) ? (fprintf(stderr, "line %d failed\n", __LINE__), exit(1)) : void())

constexpr int WIDTH = 256, ROWS = 16, BYTES = WIDTH * ROWS, PITCH = 2 * WIDTH;
__device__ unsigned char symbol[BYTES];

struct Shape {
    float scale;
    short rounds;
    signed char step;
};

// It takes long enough for an asynchronous copy to be still waiting when its call returns.
extern "C" __global__ void fill(unsigned char *out, Shape shape, int first) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, counts[40] = {};
    for (int i = 0; i < shape.rounds; i++) counts[(id * 7 + i * i) % 40] += shape.step;
    out[id] = symbol[id] = counts[id % 40] + (id ? id : first);
}

static unsigned char *device;

static void launch(cudaStream_t stream) {
    const char *is_disabled = getenv("KERNFIT_DISABLE");
    int first = getenv("WRONG") && is_disabled && *is_disabled == '0';
    fill<<<BYTES / 128, 128, 0, stream>>>(device, {1, 20000, -3}, first);
}

static void CUDART_CB wipe(void *buffer) {
    memset(buffer, 0, BYTES);
}

static void copy_in_own_stream() {
    void *pinned;
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaMemcpyAsync(pinned, device, BYTES, cudaMemcpyDeviceToHost, cudaStreamPerThread));
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    OK(cudaFreeHost(pinned));
}

int main(int, char **argv) {
    std::string route = argv[1];
    const auto back = cudaMemcpyDeviceToHost;
    cudaStream_t stream;
    cudaEvent_t event;
    unsigned char *pinned, *managed;
    std::vector<unsigned char> vector(PITCH * (ROWS + 8));
    unsigned char *host = vector.data();
    OK(cudaMalloc(&device, 2 * BYTES));
    OK(cudaMallocHost(&pinned, vector.size()));
    OK(cudaStreamCreate(&stream));
    OK(cudaEventCreate(&event));
    launch(stream);

    if (route == "plain") OK(cudaMemcpy(host, device, BYTES, back));
    if (route == "default") OK(cudaMemcpy(pinned, device, BYTES, cudaMemcpyDefault));
    if (route == "symbol") OK(cudaMemcpyFromSymbol(host, symbol, BYTES));
    if (route == "symbol-async") OK(cudaMemcpyFromSymbolAsync(pinned, symbol, BYTES, 0, back, stream));
    if (route == "driver") OK(cuMemcpyDtoH(host, (CUdeviceptr)device, BYTES));
    if (route == "driver-async") OK(cuMemcpyAsync((CUdeviceptr)pinned, (CUdeviceptr)device, BYTES, stream));
    if (route == "pageable") OK(cudaMemcpyAsync(host, device, BYTES, back, stream)), wipe(host);
    if (route == "registered") {
        OK(cudaHostRegister(host, BYTES, 0));
        OK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDefault, stream));
        OK(cudaStreamSynchronize(stream));
        OK(cudaHostUnregister(host));
    }
    if (route == "event" || route == "host-function" || route == "overwritten")
        OK(cudaMemcpyAsync(pinned, device, BYTES, back, stream));
    if (route == "event") {
        OK(cudaEventRecord(event, stream));
        while (cudaEventQuery(event) == cudaErrorNotReady) continue;
        wipe(pinned);
    }
    if (route == "host-function") OK(cudaLaunchHostFunc(stream, wipe, pinned));
    if (route == "overwritten") OK(cudaMemsetAsync(pinned, 0, BYTES, stream));
    if (route == "from-managed" || route == "not-back") {
        OK(cudaMallocManaged(&managed, BYTES));
        OK(cudaMemcpy(managed, device, BYTES, cudaMemcpyDefault));
    }
    if (route == "from-managed") OK(cudaMemcpy(host, managed, BYTES, cudaMemcpyDefault));
    if (route == "not-back") {
        OK(cudaMemcpy(device + BYTES, device, BYTES, cudaMemcpyDefault));
        OK(cudaMemcpy(pinned, host, BYTES, cudaMemcpyDefault));
    }
    if (route == "threads") {
        OK(cudaDeviceSynchronize());
        std::thread threads[4];
        for (auto &thread : threads) thread = std::thread(copy_in_own_stream);
        for (auto &thread : threads) thread.join();
    }

    if (route == "2d") OK(cudaMemcpy2D(host, PITCH, device, WIDTH, WIDTH, ROWS, back));
    if (route == "2d-async")
        OK(cudaMemcpy2DAsync(pinned + 8, PITCH, device, WIDTH, WIDTH, ROWS, cudaMemcpyDefault, stream));
    if (route == "2d-array") {
        cudaArray_t array;
        auto format = cudaCreateChannelDesc<unsigned char>();
        OK(cudaMallocArray(&array, &format, WIDTH, ROWS));
        OK(cudaMemcpy2DToArray(array, 0, 0, device, WIDTH, WIDTH, ROWS, cudaMemcpyDeviceToDevice));
        OK(cudaMemcpy2DFromArray(host, PITCH, array, 0, 0, WIDTH, ROWS, back));
    }
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(device, WIDTH, WIDTH, ROWS / 2);
    box.dstPtr = make_cudaPitchedPtr(pinned, PITCH, PITCH, ROWS / 2 + 2);
    box.dstPos = make_cudaPos(16, 1, 0);
    box.extent = make_cudaExtent(WIDTH, ROWS / 2, 2);
    box.kind = back;
    if (route == "3d") OK(cudaMemcpy3D(&box));
    if (route == "3d-async") OK(cudaMemcpy3DAsync(&box, stream));

    if (route == "captured") {
        cudaGraph_t graph;
        size_t nodes = 0;
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        OK(cudaMemcpyAsync(pinned, device, BYTES, back, stream));
        OK(cudaStreamEndCapture(stream, &graph));
        OK(cudaGraphGetNodes(graph, nullptr, &nodes));
        OK(nodes != 1);
    }
    if (route == "no-kernel") {
        OK(cudaLaunchKernel((void *)wipe, 1, 1, nullptr, 0, stream) == cudaSuccess);
        cudaGetLastError();
    }
    OK(cudaDeviceSynchronize());
    OK(cudaGetLastError());
}
