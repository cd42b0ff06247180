// What caps a spilling kernel's registers, and with how many it would not spill.
#pragma once
#include "explain/unit.h"

// Fills in the spill findings, by assembling the unit's PTX again with other caps. Unless it is to be
// `thorough`, much code gets just one such run, which finds a count that is enough but may not be the least.
void spills_probe(Unit *unit, Explanation *explanations, size_t count, bool thorough);
