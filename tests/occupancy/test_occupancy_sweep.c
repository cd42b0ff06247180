// Compares occupancy with the toolkit's cuda_occupancy.h, on every architecture that the header knows.
#include "gpu/occupancy.h"

#include <stdio.h>
#include <stdlib.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>

enum { RANDOM_CONFIGURATIONS = 20000, FEWEST_COMPARED = 100000 };

typedef struct {
    long compared, wrong;
} Tally;

// False if the header does not know the architecture.
static bool ask_toolkit(const Arch *arch, Footprint footprint, int threads, cudaOccResult *result) {
    cudaOccDeviceProp device = {
        .computeMajor = arch->number / 10,
        .computeMinor = arch->number % 10,
        .maxThreadsPerBlock = arch->threads_per_block,
        .maxThreadsPerMultiprocessor = arch->threads_per_sm,
        .regsPerBlock = arch->registers_per_block,
        .regsPerMultiprocessor = arch->registers_per_sm,
        .warpSize = WARP_SIZE,
        .sharedMemPerBlock = (size_t)arch->shared_per_block,
        .sharedMemPerMultiprocessor = (size_t)arch->shared_per_sm,
        .numSms = 1,
        .sharedMemPerBlockOptin = (size_t)arch->shared_opt_in,
        .reservedSharedMemPerBlock = (size_t)arch->shared_reserved,
    };
    size_t fixed = (size_t)footprint.shared_bytes % 4096, dynamic = (size_t)footprint.shared_bytes - fixed;
    cudaOccFuncAttributes kernel = {
        .maxThreadsPerBlock = arch->threads_per_block,
        .numRegs = footprint.registers,
        .sharedSizeBytes = fixed,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = dynamic,
        .numBlockBarriers = footprint.barriers,
    };
    cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    return cudaOccMaxActiveBlocksPerMultiprocessor(result, &device, &kernel, &state, threads, dynamic) ==
           CUDA_OCC_SUCCESS;
}

// Headers before 13.4 take sm_107 for an sm_100, and those before 13.3 give sm_103 the barriers of one.
static bool header_is_outdated(const Arch *arch, Footprint footprint) {
    cudaOccResult result;
    bool knows_107 = ask_toolkit(arch_by_number(107), (Footprint){16, 0, 0}, WARP_SIZE, &result) &&
                     result.blockLimitBlocks == 16;
    return !knows_107 && (arch->number == 107 || (arch->number == 103 && footprint.barriers > 1));
}

static void compare(const Arch *arch, Footprint footprint, int threads, Tally *tally) {
    static const unsigned factors[LIMITER_COUNT] = {
        OCC_LIMIT_WARPS, OCC_LIMIT_REGISTERS, OCC_LIMIT_SHARED_MEMORY, OCC_LIMIT_BLOCKS, OCC_LIMIT_BARRIERS};
    cudaOccResult theirs;
    if (header_is_outdated(arch, footprint) || !ask_toolkit(arch, footprint, threads, &theirs)) return;
    Occupancy ours = occupancy_of(arch, footprint, threads);
    tally->compared++;
    if (ours.blocks_per_sm == theirs.activeBlocksPerMultiprocessor &&
        theirs.limitingFactors & factors[ours.limiter])
        return;
    if (tally->wrong++ < 10)
        printf(
            "sm_%d, %d threads, %d registers, %ld B shared, %d barriers: %d blocks by %s, not %d by 0x%x\n",
            arch->number, threads, footprint.registers, (long)footprint.shared_bytes, footprint.barriers,
            ours.blocks_per_sm, limiter_name(ours.limiter), theirs.activeBlocksPerMultiprocessor,
            theirs.limitingFactors);
}

static void sweep(const Arch *arch, Tally *tally) {
    for (int threads = WARP_SIZE; threads <= arch->threads_per_block + WARP_SIZE; threads += WARP_SIZE)
        for (int registers = 0; registers <= arch->registers_per_thread; registers++)
            compare(arch, (Footprint){registers, 0, 1}, threads, tally);
    for (int bytes = 0; bytes <= arch->shared_opt_in + 256; bytes += 128) {
        compare(arch, (Footprint){16, bytes, 0}, WARP_SIZE, tally);
        compare(arch, (Footprint){16, bytes + 1, 0}, WARP_SIZE, tally);
    }
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < RANDOM_CONFIGURATIONS; i++) {
        // The shifts make small figures, which fit more than one block, as common as large ones.
        Footprint footprint;
        footprint.registers = (int)(nrand48(seed) % (arch->registers_per_thread + 1)) >> i % 3;
        footprint.shared_bytes = nrand48(seed) % (arch->shared_opt_in + 2048) >> i % 7;
        footprint.barriers = (int)(nrand48(seed) % 17) >> i % 4;
        compare(arch, footprint, 1 + ((int)(nrand48(seed) % 1100) >> i % 5), tally);
    }
}

int main(void) {
    size_t count = 0;
    const Arch *table = arch_table(&count);
    Tally tally = {0};
    int known = 0;
    for (size_t i = 0; i < count; i++) {
        long before = tally.compared;
        sweep(&table[i], &tally);
        known += tally.compared > before;
        if (tally.compared == before) printf("sm_%d is not checked: the header lacks it\n", table[i].number);
    }
    printf("%ld configurations on %d architectures, %ld disagree\n", tally.compared, known, tally.wrong);
    return tally.wrong || tally.compared < FEWEST_COMPARED ? EXIT_FAILURE : EXIT_SUCCESS;
}

#else
int main(void) {
    puts("skipped: the CUDA toolkit's cuda_occupancy.h was not found");
    return 77;
}
#endif
