// The parts of CUDA's and CUPTI's binary interfaces that the library uses, so that it builds without a
// toolkit. A structure may stop after the last member that is read. tests/cli/run_data/abi_check.cpp holds
// all of this against the real headers.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef void *Handle; // any of the driver's: a context, function, stream, graph, ...

enum { DOMAIN_DRIVER = 1, DOMAIN_RUNTIME = 2, DOMAIN_RESOURCE = 3 };
enum { SITE_ENTER = 0, SITE_EXIT = 1 };
enum { RESOURCE_CONTEXT_ENDING = 2, RESOURCE_MODULE_LOADED = 6, RESOURCE_MODULE_UNLOADING = 7 };
enum { PROFILER_IS_TAKEN = 39 };
enum {
    RESULT_BAD_VALUE = 1,
    RESULT_SHUT_DOWN = 4,
    RESULT_BAD_CONFIGURATION = 9, // the runtime's alone
    RESULT_BAD_FUNCTION = 98,     // likewise
    RESULT_BAD_HANDLE = 400,
    RESULT_NOT_FOUND = 500,
    RESULT_NOT_READY = 600,
};
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 };
enum { CAPTURE_MODE_RELAXED = 2, LIMIT_STACK = 0, NODE_KERNEL = 0, NODE_GRAPH = 4 };
enum { LAUNCH_COOPERATIVE = 2, LAUNCH_CLUSTER = 4, LAUNCH_CLUSTER_MODE = 17, LAUNCH_SHARED_MODE = 18 };
enum { FIRST_DRIVER_WITH_SHARED_MODE = 13040 }; // as an attribute of functions

enum {
    FUNCTION_MAX_THREADS = 0,
    FUNCTION_SHARED = 1,
    FUNCTION_LOCAL = 3,
    FUNCTION_REGISTERS = 4,
    FUNCTION_DYNAMIC_LIMIT = 8,
    FUNCTION_CLUSTER_X = 11, // y and z follow
    FUNCTION_LARGE_CLUSTERS = 14,
    FUNCTION_SHARED_MODE = 17,
};

enum {
    DEVICE_REGISTERS_PER_BLOCK = 12,
    DEVICE_SM_COUNT = 16,
    DEVICE_WATCHDOG = 17,
    DEVICE_THREADS_PER_SM = 39,
    DEVICE_MAJOR = 75,
    DEVICE_MINOR = 76,
    DEVICE_SHARED_PER_SM = 81,
    DEVICE_SHARED_OPT_IN = 97,
    DEVICE_BLOCKS_PER_SM = 106,
    DEVICE_SHARED_OVERSIZED = 150,
};

enum { SUBSCRIBER_NAME_BYTES = 64 };

typedef struct {
    size_t size;
    const char *name;
    char *rival; // receives the name of a tool that is in the way
    size_t rival_size;
    uint8_t allows_others, padding[7]; // not in 13.0
} SubscriberOptions;

typedef struct {
    int site;
    const char *function;
    const void *arguments; // a structure with a member for each
    const int *result;     // at SITE_EXIT
    const char *symbol;    // for launches alone, and then perhaps NULL
    Handle context;
    uint32_t context_number;
    uint64_t *kept;       // from entry to exit
    uint32_t correlation; // also in the activity record of a launch
} ApiCall;

typedef struct {
    uint32_t number;
    size_t size;
    const char *cubin;
} LoadedModule;

typedef struct {
    Handle context, stream;
    const LoadedModule *module;
} ResourceChange;

typedef struct {
    unsigned grid[3], block[3];
} Geometry;

// The runtime's is the same.
typedef struct {
    int kind;
    union {
        unsigned cluster[3];
        int cooperative, mode;
        uint64_t room[8];
    } value;
} LaunchAttribute;

typedef struct {
    Handle function;
    Geometry geometry;
    unsigned shared;
    Handle stream;
    void **parameters;
} DriverLaunch;

typedef struct {
    Geometry geometry;
    unsigned shared;
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} DriverConfig;

typedef struct {
    Handle function;
    Geometry geometry;
    void *parameters;
    size_t shared;
    Handle stream;
} RuntimeLaunch;

typedef struct {
    Geometry geometry;
    size_t shared;
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} RuntimeConfig;

// The first version of the driver's, and the runtime's, end before `kernel`.
typedef struct {
    Handle function;
    Geometry geometry;
    unsigned shared;
    void *parameters, *extra;
    Handle kernel, context;
} KernelNode;

typedef struct {
    int type, reserved[3];
    KernelNode kernel;
} AnyNode;

typedef struct {
    Handle function;
    int attribute, value;
} FunctionSetting;

typedef struct {
    int attribute, value;
    Handle kernel;
} KernelSetting;

enum { MEMORY_HOST = 1, MEMORY_DEVICE = 2, MEMORY_ARRAY = 3 };
enum { POINTER_MEMORY_TYPE = 2, POINTER_IS_MANAGED = 8, POINTER_ALLOCATION = 11 };

typedef struct {
    int type;
    const void *host, *device;
    Handle array;
} CopyPlace;

typedef struct {
    struct {
        size_t x, y;
        CopyPlace place;
        size_t pitch;
    } source, destination;
    size_t width, height;
} Copy2D;

typedef struct {
    size_t x, y, z, level;
    CopyPlace place;
    Handle context;
    size_t pitch, height;
} CopySide3D;

typedef struct {
    CopySide3D source, destination;
    size_t width, height, depth;
} Copy3D;

// What nvcc puts in a program to point at a fatbin.
enum { FATBIN_WRAPPER_MAGIC = 0x466243b1 };
typedef struct {
    int magic, version;
    const void *fatbin;
} FatbinWrapper;

enum { ACTIVITY_KERNEL = 10 }; // of kernels that may run side by side

// How CUPTI's record of a kernel begins, in every version of it.
typedef struct {
    int kind;
    unsigned char settings[12];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    int32_t grid[3], block[3];
    uint32_t memory[4], correlation;
    int64_t grid_id;
    const char *name;
} KernelActivity;
