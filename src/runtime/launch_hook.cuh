/* The launch hook. It is pasted into nvcc's generated host code, after launch_model.h and the table
   kernfit_bodies, and decides for each <<<>>> launch whether to add the shared memory that selects the
   moved body. That code is already preprocessed, so nothing can be included here.

   It must never turn a valid launch into a failure, nor disturb the program's view of CUDA errors. It
   never allocates, copies or synchronises, since the stream may be capturing. The kernel checks the
   memory that it is given, so a wrong decision here costs only time. */

extern "C" char *kernfit_getenv(const char *) __asm__("getenv");
extern "C" int kernfit_yield(void) __asm__("sched_yield");
extern "C" int kernfit_open(const char *, int, ...) __asm__("open");
extern "C" int kernfit_close(int) __asm__("close");
extern "C" int kernfit_dprintf(int, const char *, ...) __asm__("dprintf");

namespace {

enum { KERNFIT_MOST_DEVICES = 32, KERNFIT_SHAPES = 4 };

/* What is known about launching one kernel with one block size on one device. */
struct KernfitShape {
    int device, threads;
    const KernfitBody *body; /* null if the code for this device is as nvcc made it */
    KernfitLaunch launch;
    KernfitChoice choice;
    int carveout; /* one that was asked for, or -1 */
    bool is_forced, moves;
};

struct KernfitKernel {
    const void *function;
    const char *name;
    KernfitShape shapes[KERNFIT_SHAPES];
    unsigned shapes_seen;
    bool has_noted_plan, may_spill_to_shared;
    signed char our_carveout[KERNFIT_MOST_DEVICES]; /* the percentage that we set, plus 1 */
};

struct KernfitSettings {
    bool is_read, disable, force, verbose;
    int carveout;
};

KernfitKernel kernfit_kernels[sizeof kernfit_bodies / sizeof *kernfit_bodies];
unsigned kernfit_kernel_count;
KernfitDevice kernfit_devices[KERNFIT_MOST_DEVICES];
KernfitSettings kernfit_settings;
char kernfit_lock;

inline int kernfit_number_variable(const char *name, int absent) {
    const char *text = kernfit_getenv(name);
    if (!text || !*text) return absent;
    if (*text < '0' || *text > '9') return 1;
    int number = 0;
    for (; *text >= '0' && *text <= '9' && number < 1000; text++) number = 10 * number + (*text - '0');
    return number;
}

inline void kernfit_read_settings() {
    kernfit_settings.is_read = true;
    kernfit_settings.disable = kernfit_number_variable("KERNFIT_DISABLE", 0) != 0;
    kernfit_settings.force = kernfit_number_variable("KERNFIT_FORCE", 0) != 0;
    kernfit_settings.verbose = kernfit_number_variable("KERNFIT_VERBOSE", 0) != 0;
    kernfit_settings.carveout = (int)kernfit_least(kernfit_number_variable("KERNFIT_CARVEOUT", -1), 100);
}

/* A stub's name can differ from its kernel's (lambdas), so the two are joined as CUDA joins them. */
inline void kernfit_register(const void *function, const char *name) {
    const unsigned count = sizeof kernfit_bodies / sizeof *kernfit_bodies;
    for (unsigned i = 0; i < count && kernfit_kernel_count < count; i++) {
        if (__builtin_strcmp(kernfit_bodies[i].name, name) != 0) continue;
        KernfitKernel &kernel = kernfit_kernels[kernfit_kernel_count++];
        kernel.function = function;
        kernel.name = name;
        for (; i < count; i++)
            if (kernfit_bodies[i].spill_bytes && __builtin_strcmp(kernfit_bodies[i].name, name) == 0)
                kernel.may_spill_to_shared = true;
        return;
    }
}

inline bool kernfit_describe_device(int number) {
    KernfitDevice found = KernfitDevice();
    int major = 0;
    if (kernfit_devices[number].sm_count) return true;
    if (cudaDeviceGetAttribute(&found.sm_count, cudaDevAttrMultiProcessorCount, number) ||
        cudaDeviceGetAttribute(&found.l2_bytes, cudaDevAttrL2CacheSize, number) ||
        cudaDeviceGetAttribute(&found.shared_per_sm, cudaDevAttrMaxSharedMemoryPerMultiprocessor, number) ||
        cudaDeviceGetAttribute(&found.shared_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin, number) ||
        cudaDeviceGetAttribute(&found.shared_reserved, cudaDevAttrReservedSharedMemoryPerBlock, number) ||
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, number))
        return false;
    found.has_carveout = major >= 7;
    if (!found.has_carveout) found.shared_per_block = 49152;
    kernfit_devices[number] = found;
    return true;
}

/* The entry for the machine code that was loaded, or else for the PTX that the driver compiled. */
inline const KernfitBody *kernfit_find_body(const char *name, const cudaFuncAttributes &attributes) {
    const KernfitBody *found = 0;
    for (unsigned i = 0; i < sizeof kernfit_bodies / sizeof *kernfit_bodies; i++) {
        const KernfitBody *body = &kernfit_bodies[i];
        if (body->ptx_arch != attributes.ptxVersion || __builtin_strcmp(body->name, name) != 0) continue;
        if (body->code_arch == attributes.binaryVersion) return body;
        if (body->is_in_ptx && body->code_arch < attributes.binaryVersion &&
            (!found || body->code_arch > found->code_arch))
            found = body;
    }
    return found;
}

inline void kernfit_follow_settings(KernfitKernel &kernel, KernfitShape &shape) {
    const KernfitBody &body = *shape.body;
    bool is_tuned = body.tuned_threads == shape.threads;
    if (body.tuned_threads && !is_tuned && !kernel.has_noted_plan) {
        kernel.has_noted_plan = true;
        kernfit_dprintf(
            2, "kernfit: the plan's entry for %s is for blocks of %d threads, and is ignored for %d%s\n",
            kernel.name, body.tuned_threads, shape.threads,
            body.is_capped || body.spill_bytes ? ", but for its registers and spills, which are compiled in"
                                               : "");
    }
    shape.is_forced = body.is_forced || is_tuned || kernfit_settings.force;
    shape.carveout = kernfit_settings.carveout < 0 && (is_tuned || !body.tuned_threads)
                         ? body.tuned_carveout
                         : kernfit_settings.carveout;
    shape.launch.fixed_carveout = shape.carveout;
}

/* See tune_protocol.h. */
inline void kernfit_tell_tuner(const KernfitBody &body) {
    enum { WRITE_ONLY = 01, APPEND = 02000 };
    const char *path = kernfit_getenv("KERNFIT_TUNE_BODIES");
    int file = path ? kernfit_open(path, WRITE_ONLY | APPEND) : -1;
    if (file < 0) return;
    kernfit_dprintf(file, "%s\n", body.plan_entry);
    kernfit_close(file);
}

inline bool kernfit_describe_shape(KernfitKernel &kernel, KernfitShape &shape) {
    cudaFuncAttributes attributes;
    if (!kernfit_describe_device(shape.device) || cudaFuncGetAttributes(&attributes, kernel.function))
        return false;
    if (shape.threads > attributes.maxThreadsPerBlock) return true;
    shape.body = kernfit_find_body(kernel.name, attributes);
    if (!shape.body) return true;
    shape.launch.warps = (shape.threads + 31) / 32;
    shape.launch.static_shared = (int)(attributes.sharedSizeBytes + 15) / 16 * 16;
    shape.launch.added_shared = kernfit_added_shared(shape.body->slab_bytes, shape.launch.warps);
    kernfit_follow_settings(kernel, shape);
    if (!shape.body->has_moved_body) return true;
    kernfit_tell_tuner(*shape.body);
    return !cudaOccupancyMaxActiveBlocksPerMultiprocessor(&shape.launch.blocks_per_sm, kernel.function,
                                                          shape.threads, 0);
}

inline KernfitShape *kernfit_find_shape(KernfitKernel &kernel, int device, int threads) {
    for (int i = 0; i < KERNFIT_SHAPES; i++)
        if (kernel.shapes[i].threads == threads && kernel.shapes[i].device == device)
            return &kernel.shapes[i];
    KernfitShape shape = KernfitShape();
    shape.device = device;
    shape.threads = threads;
    if (!kernfit_describe_shape(kernel, shape)) return 0;
    return &(kernel.shapes[kernel.shapes_seen++ % KERNFIT_SHAPES] = shape);
}

inline void kernfit_decide(const KernfitKernel &kernel, KernfitShape &shape) {
    const KernfitBody &body = *shape.body;
    bool is_first = shape.choice.blocks_per_sm == 0 && shape.choice.carveout == 0, moved_before = shape.moves;
    shape.choice = kernfit_choose(&body.original, &body.moved, &kernfit_devices[shape.device], &shape.launch);
    shape.moves = shape.choice.gain > (shape.is_forced ? 0 : KERNFIT_WORTHWHILE_GAIN);
    if (kernfit_settings.verbose && (is_first || shape.moves != moved_before))
        kernfit_dprintf(
            2,
            "kernfit: %s, %.0f blocks of %d threads: %s body (%d B of shared memory, %d blocks an SM, "
            "carve-out %d, estimated gain %.2f)\n",
            kernel.name, shape.launch.blocks, shape.threads, shape.moves ? "moved" : "original",
            shape.launch.added_shared, shape.choice.blocks_per_sm, shape.choice.carveout, shape.choice.gain);
}

inline bool kernfit_set_carveout(KernfitKernel &kernel, int device, int current, int wanted) {
    if (wanted != current &&
        cudaFuncSetAttribute(kernel.function, cudaFuncAttributePreferredSharedMemoryCarveout, wanted))
        return false;
    kernel.our_carveout[device] = (signed char)(wanted + 1);
    return true;
}

/* Spilling takes static shared memory, which counts against what a launch may pass. A kernel that spills
   there never names its dynamic memory, so a launch that fails only for this is cut to what fits. No launch
   that fits is touched, and the static size tells this code from a namesake (sm_90a beside sm_90). */
inline void kernfit_make_room_for_spills(KernfitKernel &kernel, int threads, size_t *shared) {
    int device = 0;
    cudaFuncAttributes attributes;
    if (cudaGetDevice(&device) || device >= KERNFIT_MOST_DEVICES) return;
    const KernfitShape *shape = kernfit_find_shape(kernel, device, threads);
    if (!shape || !shape->body || cudaFuncGetAttributes(&attributes, kernel.function) ||
        attributes.sharedSizeBytes != (size_t)shape->body->static_bytes)
        return;
    size_t most = (size_t)attributes.maxDynamicSharedSizeBytes;
    if (*shared > most && *shared - most <= (size_t)shape->body->spill_bytes) *shared = most;
}

/* Returns false if a call of ours failed. The attributes are read afresh each time, since the program
   may have changed them or reset the device. */
inline bool kernfit_prepare(KernfitKernel &kernel, int threads, double blocks, size_t *shared) {
    int device = 0;
    if (cudaGetDevice(&device)) return false;
    if (device >= KERNFIT_MOST_DEVICES) return true;
    KernfitShape *shape = kernfit_find_shape(kernel, device, threads);
    if (!shape || !shape->body || !shape->body->has_moved_body) return shape != 0;
    if (shape->launch.blocks < blocks || shape->launch.blocks > blocks) {
        shape->launch.blocks = blocks;
        kernfit_decide(kernel, *shape);
    }
    if (!shape->moves && !kernel.our_carveout[device]) return true;
    cudaFuncAttributes attributes;
    if (cudaFuncGetAttributes(&attributes, kernel.function)) return false;
    int carveout = attributes.preferredShmemCarveout;
    bool is_users = carveout >= 0 && carveout != kernel.our_carveout[device] - 1;
    int fixed = is_users ? carveout : shape->carveout;
    if (fixed != shape->launch.fixed_carveout) {
        shape->launch.fixed_carveout = fixed;
        kernfit_decide(kernel, *shape);
    }
    if (is_users)
        kernel.our_carveout[device] = 0;
    else if (kernfit_devices[device].has_carveout &&
             !kernfit_set_carveout(kernel, device, carveout,
                                   !shape->moves ? -1
                                   : fixed >= 0  ? fixed
                                                 : shape->choice.carveout))
        return false;
    if (!shape->moves) return true;
    int added = shape->launch.added_shared;
    /* A program that lowered the limit may do so again, from another thread, before this launch is made. */
    if (added > attributes.maxDynamicSharedSizeBytes &&
        attributes.maxDynamicSharedSizeBytes + shape->launch.static_shared < 49152)
        return true;
    if (added > attributes.maxDynamicSharedSizeBytes &&
        cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, added))
        return false;
    *shared = (size_t)added;
    return true;
}

inline cudaError_t kernfit_pop(dim3 *grid, dim3 *block, size_t *shared, void *stream,
                               const volatile void *function) {
    cudaError_t status = __cudaPopCallConfiguration(grid, block, shared, stream);
    double threads = (double)block->x * block->y * block->z, blocks = (double)grid->x * grid->y * grid->z;
    if (status != cudaSuccess || threads < 1 || threads > 1024 || blocks < 1) return status;
    for (unsigned i = 0; i < kernfit_kernel_count; i++) {
        KernfitKernel &kernel = kernfit_kernels[i];
        if (kernel.function != function) continue;
        if (*shared && !kernel.may_spill_to_shared) break;
        /* No guard object: its destructor would make the program need the C++ runtime. */
        while (__atomic_test_and_set(&kernfit_lock, __ATOMIC_ACQUIRE)) kernfit_yield();
        if (!kernfit_settings.is_read) kernfit_read_settings();
        /* With an error of the program's pending, we could not clear one of ours without losing it. Room is
           made even then, by calls that fail only where the launch would. */
        if (*shared)
            kernfit_make_room_for_spills(kernel, (int)threads, shared);
        else if (!kernfit_settings.disable && cudaPeekAtLastError() == cudaSuccess &&
                 !kernfit_prepare(kernel, (int)threads, blocks, shared))
            (void)cudaGetLastError();
        __atomic_clear(&kernfit_lock, __ATOMIC_RELEASE);
        break;
    }
    return status;
}

} /* namespace */

/* __f is the stub's own record of the kernel that it launches. */
#define __cudaPopCallConfiguration(grid, block, shared, stream) kernfit_pop(grid, block, shared, stream, __f)
#define __cudaRegisterFunction(handle, function, device_function, name, a, b, c, d, e, f)                    \
    (kernfit_register(function, name),                                                                       \
     __cudaRegisterFunction(handle, function, device_function, name, a, b, c, d, e, f))
