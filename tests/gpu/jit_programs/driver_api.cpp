// Runs tests/jit/kernels.cu by each route of the driver API, and prints checksums. Usage: driver_api PTX
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <fstream>
#include <sstream>
#include <vector>

#define CHECK(call)                                                                                          \
    if (CUresult status = (call)) printf("%s gave %d\n", #call, status), exit(1)

enum { BLOCKS = 512, THREADS = 128, WORDS = BLOCKS * THREADS };
enum Way { LIST, BUFFER, EX, GRAPH };

static void run(const char *label, CUfunction kernel, Way way = LIST, unsigned shared = 0) {
    std::vector<unsigned> words(WORDS);
    for (unsigned i = 0; i < WORDS; i++) words[i] = i;
    struct {
        CUdeviceptr data;
        int count;
    } packed = {0, 100};
    size_t size = sizeof packed.data + sizeof packed.count;
    void *list[] = {&packed.data, &packed.count},
         *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    CUstream stream;
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuMemAlloc(&packed.data, 4 * WORDS));
    CHECK(cuMemcpyHtoD(packed.data, words.data(), 4 * WORDS));
    CHECK(cuCtxSynchronize());
    CUlaunchConfig config = {BLOCKS, 1, 1, THREADS, 1, 1, shared, stream, nullptr, 0};
    if (way == GRAPH) CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CUresult launched = way == EX
                            ? cuLaunchKernelEx(&config, kernel, list, nullptr)
                            : cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, shared, stream,
                                             way == BUFFER ? nullptr : list, way == BUFFER ? extra : nullptr);
    if (way == GRAPH) {
        CUgraph graph;
        CUgraphExec runnable;
        CHECK(cuStreamEndCapture(stream, &graph));
        CHECK(cuGraphInstantiate(&runnable, graph, 0));
        CHECK(cuGraphLaunch(runnable, stream));
    }
    // With a default stream for each thread, the copy does not wait for other streams.
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuMemcpyDtoH(words.data(), packed.data, 4 * WORDS));
    unsigned sum = 0;
    for (unsigned word : words) sum = sum * 31 + word;
    printf("%s: status %d, checksum %08x\n", label, launched, sum);
}

static CUfunction function_of(CUmodule module, const char *name) {
    CUfunction function;
    CHECK(cuModuleGetFunction(&function, module, name));
    return function;
}

static void run_module(const char *ptx) {
    CUmodule module;
    CHECK(cuModuleLoadData(&module, ptx));
    CUfunction votes = function_of(module, "votes");
    run("in a graph", votes, GRAPH);
    run("in a buffer", function_of(module, "prints"), BUFFER);
    run("too much shared memory", votes, LIST, 60000);
    CHECK(cuFuncSetAttribute(votes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
    CHECK(cuFuncSetCacheConfig(votes, CU_FUNC_CACHE_PREFER_SHARED));
    run("more shared memory", votes, LIST, 60000);
    for (const char *name : {"votes", "flat", "fusing", "reads_preset"}) run(name, function_of(module, name));
    CHECK(cuModuleUnload(module));
}

static void run_library(const char *ptx) {
    CUlibrary library;
    CUkernel kernel;
    CHECK(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    CHECK(cuLibraryGetKernel(&kernel, library, "fusing"));
    run("a library's kernel", (CUfunction)kernel, EX);
    CHECK(cuLibraryUnload(library));
}

// cppcheck-suppress passedByValue ; the driver takes text that is not const
static void run_linked(std::string ptx) {
    CUlinkState link;
    CUmodule module;
    void *cubin;
    size_t size;
    CHECK(cuLinkCreate(0, nullptr, nullptr, &link));
    CHECK(cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, "a.ptx", 0, nullptr, nullptr));
    CHECK(cuLinkComplete(link, &cubin, &size));
    CHECK(cuModuleLoadData(&module, cubin));
    CHECK(cuLinkDestroy(link));
    for (const char *name : {"votes", "fusing"}) run(name, function_of(module, name));
}

static void run_with_written_variables(const char *ptx) {
    CUmodule module;
    CHECK(cuModuleLoadData(&module, ptx));
    run("before the writes", function_of(module, "reads_preset"));
    for (const char *name : {"weights", "preset"}) {
        CUdeviceptr address;
        CHECK(cuModuleGetGlobal(&address, nullptr, module, name));
        CHECK(cuMemsetD32(address, 9, 4));
    }
    for (const char *name : {"reads_weights", "reads_preset"}) run(name, function_of(module, name));
}

int main(int, char **argv) {
    std::stringstream text;
    text << std::ifstream(argv[1]).rdbuf();
    std::string ptx = text.str();
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    run_module(ptx.c_str());
    run_library(ptx.c_str());
    run_linked(ptx);
    CHECK(cuDevicePrimaryCtxReset(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    run_with_written_variables(ptx.c_str());
}
