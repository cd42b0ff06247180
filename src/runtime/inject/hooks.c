#include "hooks.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *pattern;
    Role role;
    RequestForm form;
    int position;
} Rule;

// The first match counts. A call whose arguments are read is named in full, version and all.
// clang-format off
static const Rule rules[] = {
    {"cuLaunchKernel",                    ROLE_LAUNCH, FORM_DRIVER, 0},
    {"cuLaunchCooperativeKernel",         ROLE_LAUNCH, FORM_DRIVER_COOPERATIVE, 0},
    {"cuLaunchKernelEx",                  ROLE_LAUNCH, FORM_DRIVER_CONFIG, 0},
    {"cudaLaunchKernel",                  ROLE_RUNTIME_LAUNCH, FORM_RUNTIME, 0},
    {"__cudaLaunchKernel",                ROLE_RUNTIME_LAUNCH, FORM_RUNTIME, 0},
    {"cudaLaunchCooperativeKernel",       ROLE_RUNTIME_LAUNCH, FORM_RUNTIME_COOPERATIVE, 0},
    {"cudaLaunchKernelExC",               ROLE_RUNTIME_LAUNCH, FORM_RUNTIME_CONFIG, 0},

    {"cuGraphAddKernelNode",              ROLE_NODE, FORM_OLD_NODE, 4},
    {"cuGraphAddKernelNode_v2",           ROLE_NODE, FORM_NODE, 4},
    {"cuGraphAddNode",                    ROLE_NODE, FORM_ANY_NODE, 4},
    {"cuGraphAddNode_v2",                 ROLE_NODE, FORM_ANY_NODE, 5},
    {"cuGraphAddNode_v3",                 ROLE_NODE, FORM_ANY_NODE, 5},
    {"cuGraphKernelNodeSetParams",        ROLE_NODE, FORM_OLD_NODE, 1},
    {"cuGraphKernelNodeSetParams_v2",     ROLE_NODE, FORM_NODE, 1},
    {"cuGraphNodeSetParams",              ROLE_NODE, FORM_ANY_NODE, 1},
    {"cuGraphNodeSetParams_v2",           ROLE_NODE, FORM_ANY_NODE, 1},
    {"cuGraphExecKernelNodeSetParams",    ROLE_EXECUTABLE_NODE, FORM_OLD_NODE, 2},
    {"cuGraphExecKernelNodeSetParams_v2", ROLE_EXECUTABLE_NODE, FORM_NODE, 2},
    {"cuGraphExecNodeSetParams",          ROLE_EXECUTABLE_NODE, FORM_ANY_NODE, 2},
    {"cudaGraphAddKernelNode",            ROLE_RUNTIME_NODE, FORM_OLD_NODE, 4},
    {"cudaGraphKernelNodeSetParams",      ROLE_RUNTIME_NODE, FORM_OLD_NODE, 1},
    {"cudaGraphExecKernelNodeSetParams",  ROLE_RUNTIME_NODE, FORM_OLD_NODE, 2},

    {"cuGraphLaunch",                .role = ROLE_GRAPH_LAUNCH},
    {"cuGraphInstantiate",           .role = ROLE_INSTANTIATE},
    {"cuGraphInstantiate_v2",        .role = ROLE_INSTANTIATE},
    {"cuGraphInstantiateWithFlags",  .role = ROLE_INSTANTIATE},
    {"cuGraphInstantiateWithParams", .role = ROLE_INSTANTIATE},
    {"cuGraphExecUpdate",            .role = ROLE_GRAPH_UPDATE},
    {"cuGraphExecUpdate_v2",         .role = ROLE_GRAPH_UPDATE},
    {"cuGraphExecDestroy",           .role = ROLE_GRAPH_DESTROY},
    {"cuStreamBegin*apture*",        .role = ROLE_CAPTURE_BEGIN},
    {"cuStreamEndCapture*",          .role = ROLE_CAPTURE_END},
    {"cuFuncSetAttribute",           .role = ROLE_FUNCTION_SETTING},
    {"cuKernelSetAttribute",         .role = ROLE_KERNEL_SETTING},
    {"cuCtxSetLimit",                .role = ROLE_LIMIT},
    {"cuModuleLoadData",             .role = ROLE_LOAD_DATA},
    {"cuModuleLoadDataEx",           .role = ROLE_LOAD_DATA},
    {"cuModuleLoadFatBinary",        .role = ROLE_LOAD_DATA},
    {"cuModuleLoad",                 .role = ROLE_LOAD_FILE},
    {"cuLibraryLoadFromFile",        .role = ROLE_LOAD_FILE},
    {"cuLibraryLoadData",            .role = ROLE_LOAD_LIBRARY},
    {"cuLibraryGetModule",           .role = ROLE_FIND_MODULE},
    {"cuLibraryGetKernel",           .role = ROLE_FIND_KERNEL},
    {"cuModuleGetFunction",          .role = ROLE_FIND_FUNCTION},
    {"cuLibraryUnload",              .role = ROLE_UNLOAD},
    {"cuCtxSynchronize",             .role = ROLE_WAIT_CONTEXT},
    {"cuCtxSynchronize_v2",          .role = ROLE_WAIT_NAMED_CONTEXT},
    {"cuStreamSynchronize",          .role = ROLE_WAIT_STREAM},
    {"cuStreamQuery",                .role = ROLE_WAIT_STREAM},
    {"cuMemcpyDtoH_v2",              .role = ROLE_WAIT_DEFAULT_STREAM},
    {"cuDevicePrimaryCtxRetain",     .role = ROLE_WITNESS},
    {"cuCtxDestroy*",                .role = ROLE_CONTEXT_END},
    {"cuDevicePrimaryCtxReset*",     .role = ROLE_CONTEXT_END},
    {"cuMemFree_v2",                 .role = ROLE_FREE},
    {"cuMemFreeHost",                .role = ROLE_FREE},
    {"cuMemHostUnregister",          .role = ROLE_FREE},
    {"cuMemUnmap",                   .role = ROLE_FREE},
    {"cuMemcpy*",                    .role = ROLE_WITNESS},
    {"cuMemset*",                    .role = ROLE_WITNESS},
    {"cuMemAlloc*",                  .role = ROLE_WITNESS},
    {"cuMemFree*",                   .role = ROLE_WITNESS},
    {"cuMemGetInfo*",                .role = ROLE_WITNESS},
    {"cuEvent*",                     .role = ROLE_WITNESS},
    {"cuStreamCreate*",              .role = ROLE_WITNESS},
    {"cuStreamDestroy*",             .role = ROLE_WITNESS},
    {"cuStreamWaitEvent",            .role = ROLE_WITNESS},
};
// clang-format on

Hook hook_named(int domain, const char *name) {
    char plain[96];
    snprintf(plain, sizeof plain, "%s", name);
    // The runtime's names end in the release that brought them.
    char *release = domain == DOMAIN_RUNTIME ? strstr(plain, "_v") : NULL;
    if (release) *release = '\0';
    char *per_thread = strstr(plain, "_pt");
    if (per_thread) *per_thread = '\0';
    for (const Rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++)
        if (fnmatch(rule->pattern, plain, 0) == 0)
            return (Hook){rule->role, rule->form, rule->position, per_thread != NULL};
    return (Hook){.role = ROLE_NONE};
}
