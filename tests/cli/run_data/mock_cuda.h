// A stand-in for the driver and CUPTI in one library, so that the injected library can be tested without a
// GPU.
#pragma once
#include "../../../src/runtime/inject/abi.h"

// A handle to a kernel is a pointer to one of these.
typedef struct MockKernel {
    const char *name;
    int registers, frame;
    float ms;
    struct MockKernel *neighbour; // the only other kernel in its module, or NULL
    size_t parameters;            // of 8 bytes each
} MockKernel;

// Loads the injected library, as cuInit does.
void mock_start(void);
// Reports a call by this name, which ends in `result`, or in an earlier fault.
int mock_call(const char *name, const void *arguments, const char *symbol, int result);
// These fail, as CUDA's do, if the block is too large. The runtime is CUDA 12's if `stub` is given,
// and without a kernel it has no code to load.
int mock_launch(MockKernel *kernel, unsigned blocks, unsigned threads, Handle stream);
int mock_runtime_launch(MockKernel *kernel, void *stub, unsigned threads);
int mock_launch_ex(MockKernel *kernel, unsigned threads, unsigned shared, void **parameters, int result);
// CUDA 13's runtime, given what it cannot name: a CUfunction, or an address that is no kernel's.
int mock_runtime_launch_unnamed(void *address, int is_function);
int mock_launch_with(MockKernel *kernel, unsigned shared, const LaunchAttribute *attributes, unsigned count,
                     int result);
void mock_fault(int result);
void mock_capture(const char *call, Handle stream);
void mock_resource(uint32_t id, const LoadedModule *module);
// Queues a record of a kernel that the last call began at 1000, if one is given, and counts `lost` as
// dropped.
void mock_activity(const MockKernel *kernel, uint64_t end, size_t lost);

// There is one allocation of each kind. All other memory is pageable.
enum { MOCK_PINNED, MOCK_DEVICE, MOCK_MANAGED, MOCK_REGIONS, MOCK_REGION_BYTES = 1 << 16 };
char *mock_region(int kind);
// Each thread has one stream, whose work is done only when it is drained. That returns how much there was.
void mock_enqueue(void (*work)(void *), void *data);
int mock_drain(void);

// A handle to a graph is a pointer to one of these, and a handle to a node points into it.
typedef struct {
    size_t count;
    KernelNode nodes[4];
} MockGraph;
