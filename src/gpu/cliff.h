// How far a resource can move before the occupancy does. Pure functions.
#pragma once
#include "gpu/occupancy.h"

typedef struct {
    int64_t amount;      // UNKNOWN if there is no such cliff
    Occupancy occupancy; // with that amount
} Cliff;

typedef struct {
    Cliff down; // the least that loses a block
    Cliff up;   // the most that gains one
} Cliffs;

// Both are for a block that runs. Amounts are registers a thread, or shared bytes a block.
Cliffs cliffs_of_registers(const Arch *arch, Footprint footprint, int64_t block_threads);
Cliffs cliffs_of_shared(const Arch *arch, Footprint footprint, int64_t block_threads);
