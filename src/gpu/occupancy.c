#include "gpu/occupancy.h"

#include <limits.h>
#include <stdlib.h>

static int64_t round_up(int64_t value, int64_t unit) {
    return (value + unit - 1) / unit * unit;
}

static int64_t warps_in(int64_t threads) {
    return round_up(threads, WARP_SIZE) / WARP_SIZE;
}

// sm_1x hands registers to whole blocks; everything since hands them to warps.
static bool allocates_by_block(const Arch *arch) {
    return arch->number < 20;
}

static int64_t warp_registers(const Arch *arch, int registers) {
    return round_up((int64_t)registers * WARP_SIZE, arch->register_unit);
}

int64_t occupancy_block_registers(const Arch *arch, int registers, int64_t block_threads) {
    // sm_60 refuses what sm_61, with its four partitions, could not run.
    int64_t warps = round_up(warps_in(block_threads), arch->number == 60 ? 4 : arch->register_partitions);
    if (allocates_by_block(arch)) return round_up(warps * WARP_SIZE * registers, arch->register_unit);
    return warps * warp_registers(arch, registers);
}

static int blocks_by_registers(const Arch *arch, int registers, int64_t threads) {
    if (registers <= 0) return INT_MAX;
    if (registers > arch->registers_per_thread) return 0;
    int64_t per_block = occupancy_block_registers(arch, registers, threads);
    if (per_block > arch->registers_per_block) return 0;
    if (allocates_by_block(arch)) return (int)(arch->registers_per_sm / per_block);
    int64_t per_partition =
        arch->registers_per_sm / arch->register_partitions / warp_registers(arch, registers);
    return (int)(per_partition * arch->register_partitions / warps_in(threads));
}

static int blocks_by_shared(const Arch *arch, int64_t bytes) {
    if (bytes > arch->shared_opt_in) return 0;
    int64_t taken = round_up((bytes > 0 ? bytes : 0) + arch->shared_reserved, arch->shared_unit);
    return taken ? (int)(arch->shared_per_sm / taken) : INT_MAX;
}

Occupancy occupancy_of(const Arch *arch, Footprint footprint, int64_t block_threads) {
    Occupancy result = {.limiter = LIMITER_WARPS};
    if (block_threads <= 0 || block_threads > arch->threads_per_block) return result;
    int warps = (int)warps_in(block_threads), most_warps = arch->threads_per_sm / WARP_SIZE;
    bool barriers_count = arch->barriers_per_sm && footprint.barriers > 0;

    int *allowed = result.blocks_allowed_by;
    allowed[LIMITER_WARPS] = most_warps / warps;
    allowed[LIMITER_REGISTERS] = blocks_by_registers(arch, footprint.registers, block_threads);
    allowed[LIMITER_SHARED] = blocks_by_shared(arch, footprint.shared_bytes);
    allowed[LIMITER_BLOCKS] = arch->blocks_per_sm;
    allowed[LIMITER_BARRIERS] = barriers_count ? arch->barriers_per_sm / footprint.barriers : INT_MAX;
    for (Limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (allowed[limiter] < allowed[result.limiter]) result.limiter = limiter;

    result.blocks_per_sm = allowed[result.limiter];
    result.warps_per_sm = result.blocks_per_sm * warps;
    result.fraction = (double)result.warps_per_sm / most_warps;
    return result;
}

const char *limiter_name(Limiter limiter) {
    static const char *const names[LIMITER_COUNT] = {"warps", "registers", "shared memory", "blocks",
                                                     "barriers"};
    return names[limiter];
}

int occupancy_largest_block(const Arch *arch, int registers) {
    int threads = arch->threads_per_block;
    while (threads > 0 && !blocks_by_registers(arch, registers, threads)) threads -= WARP_SIZE;
    return threads;
}

int occupancy_best_block(const Arch *arch, Footprint footprint, int most_threads) {
    enum { PREFERRED = 256 };
    if (most_threads > arch->threads_per_block) most_threads = arch->threads_per_block;
    int best = 0, most_resident = 0;
    for (int size = WARP_SIZE; size - WARP_SIZE < most_threads; size += WARP_SIZE) {
        int threads = size < most_threads ? size : most_threads;
        int resident = threads * occupancy_of(arch, footprint, threads).blocks_per_sm;
        bool nearer = abs(threads - PREFERRED) < abs(best - PREFERRED);
        if (resident > most_resident || (resident && resident == most_resident && nearer)) {
            best = threads;
            most_resident = resident;
        }
    }
    return best;
}

int occupancy_most_registers(const Arch *arch, int64_t block_threads, int blocks) {
    if (block_threads <= 0 || block_threads > arch->threads_per_block) return UNKNOWN;
    for (int registers = arch->registers_per_thread; registers > 0; registers--)
        if (blocks_by_registers(arch, registers, block_threads) >= blocks) return registers;
    return UNKNOWN;
}

int64_t occupancy_most_shared(const Arch *arch, int blocks) {
    if (blocks <= 0) return arch->shared_opt_in;
    int64_t bytes =
        arch->shared_per_sm / blocks / arch->shared_unit * arch->shared_unit - arch->shared_reserved;
    if (bytes < 0) return UNKNOWN;
    return bytes < arch->shared_opt_in ? bytes : arch->shared_opt_in;
}

int64_t occupancy_stack_reserve(const Arch *arch, int64_t stack_bytes, int sm_count) {
    if (stack_bytes <= DEFAULT_STACK_BYTES) return 0;
    int64_t bytes = 0;
    bool overflows = __builtin_mul_overflow(stack_bytes - DEFAULT_STACK_BYTES,
                                            (int64_t)arch->threads_per_sm * sm_count, &bytes);
    return overflows ? INT64_MAX : bytes;
}
