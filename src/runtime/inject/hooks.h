// Which of CUDA's calls the library hears of, and as what. Every one of them costs the program time.
#pragma once
#include "request.h"

enum { CALLBACK_IDS = 1536 }; // more than a domain has

typedef enum {
    ROLE_NONE,
    ROLE_LAUNCH,
    ROLE_RUNTIME_LAUNCH, // heard for the guard, and for failures that never reach the driver
    ROLE_NODE,
    ROLE_EXECUTABLE_NODE,
    ROLE_RUNTIME_NODE,
    ROLE_GRAPH_LAUNCH,
    ROLE_INSTANTIATE,
    ROLE_GRAPH_UPDATE,
    ROLE_GRAPH_DESTROY,
    ROLE_CAPTURE_BEGIN,
    ROLE_CAPTURE_END,
    ROLE_FUNCTION_SETTING,
    ROLE_KERNEL_SETTING,
    ROLE_LIMIT,
    ROLE_LOAD_DATA,
    ROLE_LOAD_FILE,
    ROLE_LOAD_LIBRARY,
    ROLE_FIND_MODULE,
    ROLE_FIND_KERNEL,
    ROLE_FIND_FUNCTION,
    ROLE_UNLOAD,
    ROLE_WAIT_CONTEXT,
    ROLE_WAIT_NAMED_CONTEXT,
    ROLE_WAIT_STREAM,
    ROLE_WAIT_DEFAULT_STREAM,
    ROLE_CONTEXT_END,
    ROLE_FREE,    // of the allocation at its first argument
    ROLE_WITNESS, // heard only because a fault may surface in it
} Role;

typedef struct {
    Role role;
    RequestForm form;
    int position;    // of the argument that points at a node
    bool per_thread; // a null stream is the thread's own
} Hook;

// `name` is as CUPTI spells it: "cuLaunchKernel_ptsz", "cudaLaunchKernel_v7000".
Hook hook_named(int domain, const char *name);
