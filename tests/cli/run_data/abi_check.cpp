// Compiles only if what the injected library declares for itself agrees with the toolkit's headers.
#include <cstddef>
#include <cstdint>
#include <cupti.h>

#include "../../../src/runtime/inject/abi.h"
#include "../../../src/runtime/inject/protocol.h"

#define VALUE(ours, theirs) static_assert(int(ours) == int(theirs), #ours);
#define AT(Ours, ours, Theirs, theirs) static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs), #Ours);
#define MEMBER(Ours, ours, Theirs, theirs)                                                                   \
    AT(Ours, ours, Theirs, theirs) static_assert(sizeof(Ours::ours) == sizeof(Theirs::theirs), #Ours);
#define ARGUMENT(call, name, position)                                                                       \
    static_assert(offsetof(call##_params, name) == position * sizeof(void *), #call);
#define DRIVER_SHAPE(Ours, Theirs)                                                                           \
    AT(Ours, geometry.grid, Theirs, gridDimX)                                                                \
    AT(Ours, geometry.block, Theirs, blockDimX) MEMBER(Ours, shared, Theirs, sharedMemBytes)
#define RUNTIME_SHAPE(Ours, Theirs, bytes)                                                                   \
    AT(Ours, geometry.grid, Theirs, gridDim)                                                                 \
    AT(Ours, geometry.block, Theirs, blockDim) MEMBER(Ours, shared, Theirs, bytes)

VALUE(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API)
VALUE(DOMAIN_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API)
VALUE(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE)
VALUE(SITE_ENTER, CUPTI_API_ENTER)
VALUE(SITE_EXIT, CUPTI_API_EXIT)
VALUE(RESOURCE_CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
VALUE(RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_LOADED)
VALUE(RESOURCE_MODULE_UNLOADING, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
VALUE(PROFILER_IS_TAKEN, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
VALUE(RESULT_BAD_VALUE, cudaErrorInvalidValue)
VALUE(RESULT_BAD_CONFIGURATION, cudaErrorInvalidConfiguration)
VALUE(RESULT_BAD_FUNCTION, cudaErrorInvalidDeviceFunction)
VALUE(RESULT_SHUT_DOWN, CUDA_ERROR_DEINITIALIZED)
VALUE(RESULT_BAD_HANDLE, CUDA_ERROR_INVALID_HANDLE)
VALUE(RESULT_NOT_FOUND, CUDA_ERROR_NOT_FOUND)
VALUE(RESULT_NOT_READY, CUDA_ERROR_NOT_READY)
VALUE(RESULT_NO_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
VALUE(RESULT_NO_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU)
VALUE(RESULT_PTX_TOO_NEW, CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
VALUE(RESULT_ILLEGAL_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS)
VALUE(RESULT_TIMEOUT, CUDA_ERROR_LAUNCH_TIMEOUT)
VALUE(RESULT_STACK_ERROR, CUDA_ERROR_HARDWARE_STACK_ERROR)
VALUE(RESULT_CAPTURE_BROKEN, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
VALUE(CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED)
VALUE(LIMIT_STACK, CU_LIMIT_STACK_SIZE)
VALUE(NODE_KERNEL, CU_GRAPH_NODE_TYPE_KERNEL)
VALUE(NODE_GRAPH, CU_GRAPH_NODE_TYPE_GRAPH)
VALUE(LAUNCH_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
VALUE(LAUNCH_COOPERATIVE, cudaLaunchAttributeCooperative)
VALUE(LAUNCH_CLUSTER, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
VALUE(LAUNCH_CLUSTER, cudaLaunchAttributeClusterDimension)
VALUE(FUNCTION_MAX_THREADS, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
VALUE(FUNCTION_SHARED, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
VALUE(FUNCTION_LOCAL, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
VALUE(FUNCTION_REGISTERS, CU_FUNC_ATTRIBUTE_NUM_REGS)
VALUE(FUNCTION_DYNAMIC_LIMIT, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
VALUE(FUNCTION_CLUSTER_X, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)
VALUE(FUNCTION_CLUSTER_X + 2, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)
VALUE(FUNCTION_LARGE_CLUSTERS, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
VALUE(DEVICE_REGISTERS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)
VALUE(DEVICE_SM_COUNT, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
VALUE(DEVICE_WATCHDOG, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)
VALUE(DEVICE_THREADS_PER_SM, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
VALUE(DEVICE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
VALUE(DEVICE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
VALUE(DEVICE_SHARED_PER_SM, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
VALUE(DEVICE_SHARED_OPT_IN, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
VALUE(DEVICE_BLOCKS_PER_SM, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)

MEMBER(ApiCall, site, CUpti_CallbackData, callbackSite)
MEMBER(ApiCall, function, CUpti_CallbackData, functionName)
MEMBER(ApiCall, arguments, CUpti_CallbackData, functionParams)
MEMBER(ApiCall, result, CUpti_CallbackData, functionReturnValue)
MEMBER(ApiCall, symbol, CUpti_CallbackData, symbolName)
MEMBER(ApiCall, context, CUpti_CallbackData, context)
MEMBER(ApiCall, context_number, CUpti_CallbackData, contextUid)
MEMBER(ApiCall, kept, CUpti_CallbackData, correlationData)
MEMBER(ApiCall, correlation, CUpti_CallbackData, correlationId)
MEMBER(LoadedModule, size, CUpti_ModuleResourceData, cubinSize)
MEMBER(LoadedModule, cubin, CUpti_ModuleResourceData, pCubin)
MEMBER(ResourceChange, context, CUpti_ResourceData, context)
MEMBER(ResourceChange, module, CUpti_ResourceData, resourceDescriptor)

static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(sizeof(LaunchAttribute) == sizeof(cudaLaunchAttribute));
AT(LaunchAttribute, value.cluster, CUlaunchAttribute, value.clusterDim)
AT(LaunchAttribute, value.cooperative, cudaLaunchAttribute, val.cooperative)

#define DRIVER_LAUNCH(call)                                                                                  \
    ARGUMENT(call, f, 0) DRIVER_SHAPE(DriverLaunch, call##_params) MEMBER(DriverLaunch, stream, call##_params, hStream)
DRIVER_LAUNCH(cuLaunchKernel)
DRIVER_LAUNCH(cuLaunchKernel_ptsz)
DRIVER_LAUNCH(cuLaunchCooperativeKernel)
MEMBER(DriverLaunch, parameters, cuLaunchKernel_params, kernelParams)
MEMBER(DriverLaunch, parameters, cuLaunchCooperativeKernel_params, kernelParams)
#define RUNTIME_LAUNCH(call)                                                                                 \
    ARGUMENT(call, func, 0)                                                                                  \
    RUNTIME_SHAPE(RuntimeLaunch, call##_params, sharedMem) MEMBER(RuntimeLaunch, stream, call##_params, stream)
RUNTIME_LAUNCH(cudaLaunchKernel_v7000)
RUNTIME_LAUNCH(cudaLaunchKernel_ptsz_v7000)
RUNTIME_LAUNCH(cudaLaunchCooperativeKernel_v9000)

DRIVER_SHAPE(DriverConfig, CUlaunchConfig)
MEMBER(DriverConfig, stream, CUlaunchConfig, hStream)
MEMBER(DriverConfig, attributes, CUlaunchConfig, attrs)
MEMBER(DriverConfig, attribute_count, CUlaunchConfig, numAttrs)
RUNTIME_SHAPE(RuntimeConfig, cudaLaunchConfig_t, dynamicSmemBytes)
MEMBER(RuntimeConfig, stream, cudaLaunchConfig_t, stream)
MEMBER(RuntimeConfig, attributes, cudaLaunchConfig_t, attrs)
MEMBER(RuntimeConfig, attribute_count, cudaLaunchConfig_t, numAttrs)

static_assert(sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
DRIVER_SHAPE(KernelNode, CUDA_KERNEL_NODE_PARAMS_v1)
DRIVER_SHAPE(KernelNode, CUDA_KERNEL_NODE_PARAMS_v2)
DRIVER_SHAPE(KernelNode, CUDA_KERNEL_NODE_PARAMS_v3)
RUNTIME_SHAPE(KernelNode, cudaKernelNodeParams, sharedMemBytes)
MEMBER(KernelNode, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern)
MEMBER(KernelNode, kernel, CUDA_KERNEL_NODE_PARAMS_v3, kern)
AT(AnyNode, kernel, CUgraphNodeParams, kernel)
MEMBER(FunctionSetting, attribute, cuFuncSetAttribute_params, attrib)
MEMBER(FunctionSetting, value, cuFuncSetAttribute_params, value)
MEMBER(KernelSetting, value, cuKernelSetAttribute_params, val)
MEMBER(KernelSetting, kernel, cuKernelSetAttribute_params, kernel)

ARGUMENT(cuLaunchKernelEx, config, 0)
ARGUMENT(cuLaunchKernelEx, f, 1)
ARGUMENT(cuLaunchKernelEx, kernelParams, 2)
ARGUMENT(cudaLaunchKernelExC_v11060, config, 0)
ARGUMENT(cudaLaunchKernelExC_v11060, func, 1)
ARGUMENT(cuGraphAddKernelNode, nodeParams, 4)
ARGUMENT(cuGraphAddKernelNode_v2, nodeParams, 4)
ARGUMENT(cuGraphAddNode, nodeParams, 4)
ARGUMENT(cuGraphAddNode_v2, nodeParams, 5)
ARGUMENT(cuGraphKernelNodeSetParams_v2, nodeParams, 1)
ARGUMENT(cuGraphNodeSetParams, nodeParams, 1)
ARGUMENT(cuGraphExecKernelNodeSetParams_v2, hNode, 1)
ARGUMENT(cuGraphExecKernelNodeSetParams_v2, nodeParams, 2)
ARGUMENT(cuGraphExecNodeSetParams, nodeParams, 2)
ARGUMENT(cudaGraphAddKernelNode_v10000, pNodeParams, 4)
ARGUMENT(cudaGraphKernelNodeSetParams_v10000, pNodeParams, 1)
ARGUMENT(cudaGraphExecKernelNodeSetParams_v10010, pNodeParams, 2)
ARGUMENT(cuGraphInstantiateWithFlags, hGraph, 1)
ARGUMENT(cuGraphInstantiateWithParams, hGraph, 1)
ARGUMENT(cuGraphExecUpdate_v2, hGraph, 1)
ARGUMENT(cuGraphLaunch, hStream, 1)
ARGUMENT(cuModuleLoad, fname, 1)
ARGUMENT(cuModuleLoadData, image, 1)
ARGUMENT(cuModuleLoadDataEx, image, 1)
ARGUMENT(cuModuleGetFunction, name, 2)
ARGUMENT(cuLibraryLoadData, code, 1)
ARGUMENT(cuLibraryLoadFromFile, fileName, 1)
ARGUMENT(cuLibraryGetModule, library, 1)
ARGUMENT(cuLibraryGetKernel, library, 1)
ARGUMENT(cuLibraryGetKernel, name, 2)

VALUE(MEMORY_HOST, CU_MEMORYTYPE_HOST)
VALUE(MEMORY_DEVICE, CU_MEMORYTYPE_DEVICE)
VALUE(MEMORY_ARRAY, CU_MEMORYTYPE_ARRAY)
VALUE(POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
VALUE(POINTER_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_MANAGED)
VALUE(POINTER_ALLOCATION, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
#define COPY_SIDE(Ours, side, Theirs, p)                                                                     \
    AT(Ours, side.x, Theirs, p##XInBytes) AT(Ours, side.y, Theirs, p##Y) AT(Ours, side.pitch, Theirs, p##Pitch) \
    AT(Ours, side.place.type, Theirs, p##MemoryType) AT(Ours, side.place.host, Theirs, p##Host)              \
    AT(Ours, side.place.device, Theirs, p##Device)
#define COPY(Ours, Theirs)                                                                                   \
    COPY_SIDE(Ours, source, Theirs, src) COPY_SIDE(Ours, destination, Theirs, dst)                           \
    MEMBER(Ours, width, Theirs, WidthInBytes) MEMBER(Ours, height, Theirs, Height)
#define COPY_3D(Theirs)                                                                                      \
    COPY(Copy3D, Theirs) MEMBER(Copy3D, depth, Theirs, Depth) AT(Copy3D, destination.z, Theirs, dstZ)        \
    AT(Copy3D, destination.height, Theirs, dstHeight)
COPY(Copy2D, CUDA_MEMCPY2D)
COPY_3D(CUDA_MEMCPY3D)
COPY_3D(CUDA_MEMCPY3D_PEER)
ARGUMENT(cuMemcpy, ByteCount, 2)
ARGUMENT(cuMemcpyAsync, hStream, 3)
ARGUMENT(cuMemcpyDtoH_v2, ByteCount, 2)
ARGUMENT(cuMemcpyDtoHAsync_v2, hStream, 3)
ARGUMENT(cuMemcpyAtoH_v2, ByteCount, 3)
ARGUMENT(cuMemcpyAtoHAsync_v2, hStream, 4)
ARGUMENT(cuMemcpy2DAsync_v2, hStream, 1)
ARGUMENT(cuMemcpy3DAsync_v2, hStream, 1)
ARGUMENT(cuMemcpy3DPeerAsync, hStream, 1)

#if CUDA_VERSION >= 13000
ARGUMENT(cuMemcpyBatchAsync, hStream, 8)
ARGUMENT(cuMemcpyBatchAsync_v2, count, 3)
ARGUMENT(cuMemcpyBatchAsync_v2, hStream, 7)
MEMBER(SubscriberOptions, size, CUpti_SubscriberParams, structSize)
MEMBER(SubscriberOptions, name, CUpti_SubscriberParams, subscriberName)
MEMBER(SubscriberOptions, rival, CUpti_SubscriberParams, oldSubscriberName)
MEMBER(SubscriberOptions, rival_size, CUpti_SubscriberParams, oldSubscriberSize)
#endif

#if CUDA_VERSION >= 13050
MEMBER(SubscriberOptions, allows_others, CUpti_SubscriberParams, allowMultipleSubscribers)
VALUE(sizeof(SubscriberOptions), CUpti_SubscriberParams_STRUCT_SIZE)
VALUE(SUBSCRIBER_NAME_BYTES, CUPTI_OLD_SUBSCRIBER_NAME_MIN_LEN)
VALUE(LAUNCH_CLUSTER_MODE, CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE)
VALUE(LAUNCH_CLUSTER_MODE, cudaLaunchAttributePortableClusterSizeMode)
VALUE(LAUNCH_SHARED_MODE, CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE)
VALUE(LAUNCH_SHARED_MODE, cudaLaunchAttributeSharedMemoryMode)
VALUE(FUNCTION_SHARED_MODE, CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE)
VALUE(DEVICE_SHARED_OVERSIZED, CU_DEVICE_ATTRIBUTE_MAX_OVERSIZED_SHARED_MEMORY_PER_BLOCK)
VALUE(MODE_PORTABLE, CU_SHARED_MEMORY_MODE_REQUIRE_PORTABLE)
VALUE(MODE_PORTABLE, CU_LAUNCH_PORTABLE_CLUSTER_MODE_REQUIRE_PORTABLE)
VALUE(MODE_NON_PORTABLE, CU_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE)
VALUE(MODE_NON_PORTABLE, CU_LAUNCH_PORTABLE_CLUSTER_MODE_ALLOW_NON_PORTABLE)
VALUE(MODE_OVERSIZED, CU_SHARED_MEMORY_MODE_ALLOW_OVERSIZED_SHARED_MEMORY)
VALUE(MODE_PREFER_OVERSIZED, CU_SHARED_MEMORY_MODE_PREFER_OVERSIZED_SHARED_MEMORY)
MEMBER(LaunchAttribute, value.mode, CUlaunchAttribute, value.sharedMemoryMode)
MEMBER(LaunchAttribute, value.mode, cudaLaunchAttribute, val.portableClusterSizeMode)
ARGUMENT(cuGraphAddNode_v3, nodeParams, 5)
ARGUMENT(cuGraphNodeSetParams_v2, nodeParams, 1)
ARGUMENT(cuMemcpyWithAttributesAsync, hStream, 4)
MEMBER(KernelActivity, correlation, CUpti_ActivityKernel13, correlationId)
MEMBER(KernelActivity, end, CUpti_ActivityKernel13, end)
MEMBER(KernelActivity, name, CUpti_ActivityKernel13, name)
#endif

int main() {
    return CU_STREAM_LEGACY != CUstream(STREAM_LEGACY) || CU_STREAM_PER_THREAD != CUstream(STREAM_PER_THREAD) ||
           !result_is_fault(CUDA_ERROR_ASSERT) || !result_is_fault(CUDA_ERROR_LAUNCH_FAILED) ||
           result_is_fault(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) || result_is_fault(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

VALUE(ACTIVITY_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
MEMBER(KernelActivity, kind, CUpti_ActivityKernel9, kind)
MEMBER(KernelActivity, start, CUpti_ActivityKernel9, start)
MEMBER(KernelActivity, end, CUpti_ActivityKernel9, end)
MEMBER(KernelActivity, correlation, CUpti_ActivityKernel9, correlationId)
AT(KernelActivity, block, CUpti_ActivityKernel9, blockX)
MEMBER(KernelActivity, name, CUpti_ActivityKernel9, name)
