#include "gpu/cliff.h"

static Cliff cliff_at(const Arch *arch, Footprint changed, int64_t amount, int64_t block_threads,
                      int blocks_now) {
    Occupancy occupancy = occupancy_of(arch, changed, block_threads);
    return (Cliff){amount >= 0 && occupancy.blocks_per_sm != blocks_now ? amount : UNKNOWN, occupancy};
}

Cliffs cliffs_of_registers(const Arch *arch, Footprint footprint, int64_t block_threads) {
    int blocks = occupancy_of(arch, footprint, block_threads).blocks_per_sm;
    Footprint more = footprint, fewer = footprint;
    more.registers = occupancy_most_registers(arch, block_threads, blocks) + 1;
    fewer.registers = occupancy_most_registers(arch, block_threads, blocks + 1);
    int64_t too_many = more.registers > arch->registers_per_thread ? UNKNOWN : more.registers;
    return (Cliffs){cliff_at(arch, more, too_many, block_threads, blocks),
                    cliff_at(arch, fewer, fewer.registers, block_threads, blocks)};
}

Cliffs cliffs_of_shared(const Arch *arch, Footprint footprint, int64_t block_threads) {
    int blocks = occupancy_of(arch, footprint, block_threads).blocks_per_sm;
    Footprint more = footprint, less = footprint;
    more.shared_bytes = occupancy_most_shared(arch, blocks) + 1;
    less.shared_bytes = occupancy_most_shared(arch, blocks + 1);
    return (Cliffs){cliff_at(arch, more, more.shared_bytes, block_threads, blocks),
                    cliff_at(arch, less, less.shared_bytes, block_threads, blocks)};
}
