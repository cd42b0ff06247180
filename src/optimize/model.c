#include "optimize/model.h"

#include <math.h>

// Cycles, as measured on an H200. Only ratios of the results are used.
static const double ISSUES_A_CYCLE = 4, GLOBAL_SECTOR = 1.6, LOCAL_SECTOR = 2.2, DRAM_SECTOR = 4;
static const double ON_CHIP_WAIT = 20, L1_WAIT = 30, L2_WAIT = 300;
// L1 has what shared memory leaves of their array, and this much besides.
static const double LEAST_L1_BYTES = 28 << 10;
// What one SM can expect to keep in L2. Local memory beyond that goes on to DRAM.
static const double L2_SHARE_BYTES = 200 << 10;
// The size of the global data is unknown, so its misses fall smoothly as L1 grows past this.
static const double TYPICAL_DATA_BYTES = 48 << 10, LEAST_MISSES = 0.15;

double model_busy_cycles(const Work *work) {
    return work->instructions / ISSUES_A_CYCLE + work->cache_cycles +
           LOCAL_SECTOR * (work->stored_sectors + work->loaded_sectors / 4);
}

// The share of a working set that does not fit a cache.
static double excess(double bytes, double cache) {
    return bytes > cache ? 1 - cache / bytes : 0;
}

static double cache_beside(const Arch *arch, int64_t shared_bytes) {
    return LEAST_L1_BYTES + fmax(0, (double)(arch->shared_per_sm - shared_bytes));
}

bool model_locals_fit(const Work *work, const Arch *arch, int warps, int64_t shared_bytes) {
    return work->local_bytes * warps * WARP_SIZE <= cache_beside(arch, shared_bytes);
}

double model_cycles(const Work *work, const Arch *arch, int warps, int64_t shared_bytes) {
    double cache = cache_beside(arch, shared_bytes);
    double local_bytes = work->local_bytes * warps * WARP_SIZE;
    double local_misses = excess(local_bytes, cache);
    double local_sector = LOCAL_SECTOR + DRAM_SECTOR * excess(local_bytes, L2_SHARE_BYTES);
    double room = (cache - fmin(local_bytes, cache / 2)) / TYPICAL_DATA_BYTES;
    double global_misses = LEAST_MISSES + (1 - LEAST_MISSES) / (1 + room * room);
    double traffic = GLOBAL_SECTOR * (work->streamed_sectors + work->global_sectors * global_misses) +
                     local_sector * (work->stored_sectors + work->loaded_sectors * local_misses);
    double busy = fmax(fmax(work->instructions / ISSUES_A_CYCLE, work->cache_cycles), traffic);
    // How long a warp would take with the SM to itself.
    double alone = 2 * (work->instructions + work->cache_cycles) + ON_CHIP_WAIT * work->on_chip_waits +
                   (L1_WAIT + L2_WAIT * local_misses) * work->local_waits +
                   (L1_WAIT + L2_WAIT * global_misses) * work->global_waits;
    // Neither hides the other fully.
    double waiting = alone / warps;
    return sqrt(busy * busy + waiting * waiting); // hypot would tie the packages to glibc 2.35
}
