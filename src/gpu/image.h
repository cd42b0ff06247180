// Which compiled code a GPU can run.
#pragma once
#include "gpu/launch.h"

typedef struct {
    int arch;
    char suffix; // 'a', 'f' or 0
    bool is_ptx;
} Image;

bool image_runs_on(Image image, int arch);

// The "no-kernel-image" finding for a GPU that can run none of `images`, which may repeat or be empty.
LaunchFinding image_missing_finding(Arena *arena, const Image *images, size_t count, int arch);
