#pragma once
#include "commands/tune/tuner.h"

// The choices for this contest that are worth a build of their own.
Choices alternatives_of(Arena *arena, const Contest *contest, const Built *kernel);
