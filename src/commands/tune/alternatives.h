// The choices that are worth a build of their own.
#pragma once
#include "commands/tune/tuner.h"

// Those with constants, which may take `most_entries` of a plan. Sets the contest's `sets`.
Plan specialised_alternatives(Arena *arena, Contest *contest, const Built *kernel, int most_entries);
Plan general_alternatives(Arena *arena, const Built *kernel);
