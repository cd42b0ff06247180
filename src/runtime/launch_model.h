/* The cost model: how long a kernel's two bodies would take for one launch, and the best carve-out.
   The planner includes this file, and it is also pasted into users' programs in front of the launch hook,
   so it includes nothing and is both C and C++98. docs/cost-model.md explains the constants. */
#ifndef KERNFIT_LAUNCH_MODEL_H
#define KERNFIT_LAUNCH_MODEL_H

/* What one warp does in one run of a body. A sector is 32 bytes. */
typedef struct {
    float instructions;
    float cache_cycles;                   /* in the unit that serves L1 hits and shared memory */
    float streamed_sectors;               /* global traffic that goes to L2 whatever the size of L1 */
    float global_sectors;                 /* global loads that L1 may or may not hold */
    float loaded_sectors, stored_sectors; /* local memory; L1 passes every store on to L2 */
    float local_bytes;                    /* a thread's arrays in local memory, as far as they are busy */
    float on_chip_waits, local_waits, global_waits; /* loads that the next instructions must wait for */
} KernfitWork;

typedef struct {
    int sm_count, l2_bytes;
    int shared_per_sm, shared_per_block, shared_reserved; /* bytes; a block's with opting in */
    int has_carveout;                                     /* whether L1 and shared memory are one array */
} KernfitDevice;

typedef struct {
    int warps;          /* in a block */
    double blocks;      /* in the grid */
    int blocks_per_sm;  /* without any added shared memory */
    int static_shared;  /* bytes */
    int added_shared;   /* bytes that the moved body needs */
    int fixed_carveout; /* a percentage that must be kept, or -1 */
} KernfitLaunch;

typedef struct {
    double
        gain; /* the original's time over the moved body's, less a margin for risk; 0 if that does not fit */
    int carveout; /* the percentage to ask for, or -1 if the driver's own choice is right */
    int blocks_per_sm;
} KernfitChoice;

/* What was done to one kernel, for one architecture. */
typedef struct {
    const char *name, *plan_entry;
    int ptx_arch, code_arch;           /* as cudaFuncAttributes gives them: 90 for sm_90 */
    int is_in_ptx;                     /* whether code that the driver compiles from the PTX has it too */
    int slab_bytes;                    /* for each warp */
    int is_forced;                     /* use it wherever it fits */
    int tuned_threads, tuned_carveout; /* what a plan measured it with; else 0 and -1 */
    int has_moved_body;                /* if not, a plan only changed how ptxas gives out registers */
    int is_capped;                     /* by a plan, which holds for every block size */
    int static_bytes, spill_bytes; /* its static shared memory, and what a plan's spilling added to that */
    KernfitWork original, moved;
} KernfitBody;

#define KERNFIT_WORTHWHILE_GAIN 1.15

static inline double kernfit_least(double a, double b) {
    return a < b ? a : b;
}

/* Like the larger of the two, but a little more when they are close, as neither fully hides the other. */
static inline double kernfit_overlap(double a, double b) {
    double low = kernfit_least(a, b), high = a + b - low;
    return high > 0 ? high + 0.4 * low * low / high : 0;
}

static inline double kernfit_round_up(double number) {
    double whole = (double)(unsigned long)number;
    return whole < number ? whole + 1 : whole;
}

/* The share of a working set that does not fit a cache. */
static inline double kernfit_excess(double bytes, double cache) {
    return bytes > cache ? 1 - cache / bytes : 0;
}

/* Blocks that the busiest SM runs. */
static inline double kernfit_blocks_each(const KernfitDevice *device, const KernfitLaunch *launch) {
    return kernfit_round_up(kernfit_least(launch->blocks / device->sm_count, 1e6));
}

/* Cycles for the launch, if each SM holds `resident` blocks and has `cache` bytes of L1. */
static inline double kernfit_cycles(const KernfitWork *work, const KernfitDevice *device,
                                    const KernfitLaunch *launch, int resident, double cache) {
    double busy_sms = kernfit_least(launch->blocks, device->sm_count);
    double blocks = kernfit_blocks_each(device, launch);
    double local = 32.0 * work->local_bytes * launch->warps * kernfit_least(resident, blocks);
    double local_misses = kernfit_excess(local, cache);
    double dram_share = kernfit_excess(local * busy_sms, device->l2_bytes / 2.0);
    /* The size of the global data is unknown, so its misses fall smoothly as more of L1 is left for it. */
    double room = (cache - kernfit_least(local, cache / 2)) / 49152;
    double global_misses = 0.15 + 0.85 / (1 + room * room);
    double traffic = 1.6 * (work->streamed_sectors + work->global_sectors * global_misses) +
                     (2.2 + 4 * dram_share) * (work->stored_sectors + work->loaded_sectors * local_misses);
    /* What a warp takes of its SM, and how long it would take with the SM to itself. */
    double busy = kernfit_overlap(kernfit_overlap(work->instructions / 4, work->cache_cycles), traffic);
    double alone = 2 * work->instructions + 2 * work->cache_cycles + 20 * work->on_chip_waits +
                   (30 + 300 * local_misses) * work->local_waits +
                   (35 + 300 * global_misses) * work->global_waits;
    return kernfit_overlap(blocks * launch->warps * busy, kernfit_round_up(blocks / resident) * alone);
}

/* The smallest amount of shared memory that an SM can be set to and that holds `bytes`. */
static inline int kernfit_capacity(const KernfitDevice *device, double bytes) {
    static const int kib[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
    unsigned i = 0;
    for (; device->has_carveout && i < sizeof kib / sizeof *kib; i++)
        if (kib[i] * 1024 >= bytes && kib[i] * 1024 < device->shared_per_sm - 4096) return kib[i] * 1024;
    return device->shared_per_sm;
}

static inline double kernfit_cache(const KernfitDevice *device, int capacity) {
    return 28672.0 + device->shared_per_sm - capacity;
}

static inline int kernfit_block_bytes(const KernfitDevice *device, int shared) {
    return (shared + device->shared_reserved + 127) / 128 * 128;
}

/* The counts are guesses. If the kernel really waits on something that we do not see, each further round
   of blocks costs its full time, so a move that adds rounds must promise more. */
static inline double kernfit_risk(const KernfitDevice *device, const KernfitLaunch *launch, int resident) {
    double blocks = kernfit_blocks_each(device, launch);
    double slowdown = kernfit_round_up(blocks / resident) / kernfit_round_up(blocks / launch->blocks_per_sm);
    return kernfit_least(0.5 + 0.5 * slowdown, 2.2);
}

static inline KernfitChoice kernfit_choose(const KernfitWork *original, const KernfitWork *moved,
                                           const KernfitDevice *device, const KernfitLaunch *launch) {
    /* The hook's own calls, which a very short kernel would not earn back. */
    const double overhead_cycles = 2000;
    KernfitChoice best = {0, -1, 0};
    if (launch->blocks_per_sm < 1 || launch->added_shared > device->shared_per_block - launch->static_shared)
        return best;
    int block_bytes = kernfit_block_bytes(device, launch->static_shared + launch->added_shared);
    /* Never less than the original body needs, since launches that bypass the hook share the setting. */
    int first = kernfit_capacity(device, (double)launch->blocks_per_sm *
                                             kernfit_block_bytes(device, launch->static_shared));
    int automatic = kernfit_capacity(device, (double)launch->blocks_per_sm * block_bytes), last = automatic;
    double before =
        kernfit_cycles(original, device, launch, launch->blocks_per_sm, kernfit_cache(device, first));
    if (launch->fixed_carveout >= 0)
        first = kernfit_capacity(device, launch->fixed_carveout * 0.01 * device->shared_per_sm);
    if (first < block_bytes) first = kernfit_capacity(device, block_bytes);
    if (launch->fixed_carveout >= 0) last = first;
    KernfitChoice roomiest = best;
    for (int capacity = first;; capacity = kernfit_capacity(device, capacity + 1.0)) {
        int resident = block_bytes ? (int)kernfit_least(launch->blocks_per_sm, (double)capacity / block_bytes)
                                   : launch->blocks_per_sm;
        if (resident < 1) return best;
        roomiest.gain = before / (overhead_cycles + kernfit_cycles(moved, device, launch, resident,
                                                                   kernfit_cache(device, capacity)));
        roomiest.carveout = capacity >= last ? -1 : (int)(100.0 * capacity / device->shared_per_sm);
        roomiest.blocks_per_sm = resident;
        if (roomiest.gain > best.gain) best = roomiest;
        if (capacity >= last) break;
    }
    if (!best.blocks_per_sm) return best;
    best.gain /= kernfit_risk(device, launch, best.blocks_per_sm);
    roomiest.gain /= kernfit_risk(device, launch, roomiest.blocks_per_sm);
    /* The driver's own choice stands unless another is clearly better. */
    return roomiest.gain > 0.9 * best.gain ? roomiest : best;
}

/* The dynamic shared memory that selects the moved body. It is never 0, which selects the original. */
static inline int kernfit_added_shared(int slab_bytes, int warps) {
    return slab_bytes ? slab_bytes * warps : 16;
}

#endif
